// Finds what makes weights mean something else than they did in training.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/model/model.hpp"
#include "formats/samples/data_recipe.hpp"

namespace ganglion {

// Why the results of some nodes cannot be trusted, by their addresses.
using Doubts = std::map<std::string, std::string>;

// What weights are trained in or used in.
struct Setup {
  Project project;                            // as `shareable` gives it
  std::map<std::string, DataRecipe> recipes;  // of each data set
};

// Nodes are followed along their wires, so renaming one or adding a Dropout changes nothing.
Doubts changes_between(const Setup& trained, const Setup& now, const Registry& registry);

}  // namespace ganglion
