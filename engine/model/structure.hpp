#pragma once

#include <string>

#include "engine/model/model.hpp"

namespace ganglion {

// A text that is the same for projects that differ only in live properties, live constants and the editor's section. A
// simulation of one can take the values of the other as it runs. `plain` is from Expansion::plain.
std::string structure_of(yaml::Value plain, const Registry& registry, const Model& model);

}  // namespace ganglion
