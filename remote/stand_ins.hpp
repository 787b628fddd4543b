// The window builds its own model, for shapes and problems, but a node's data may be only on the run's machine. The run
// then describes that node's blocks, and a stand-in with the same ones takes its place in the window.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/model/model.hpp"

namespace ganglion::remote {

struct BlockDescription {
  std::string name;
  Role role;
  ElementType type;
  Shape shape;
  bool holds_images;
  bool on_demand;
  std::optional<ValueRange> range;
  std::optional<std::vector<std::string>> classes;
  std::optional<Array> meaning;  // such as an alphabet
};

struct StandIn {
  std::vector<BlockDescription> blocks;
  std::vector<std::string> tasks;
};

// By the type and the properties of the node.
using StandIns = std::map<std::string, StandIn>;

// For the nodes that read files.
StandIns stand_ins_for(const Model& model);

// A node of the result that cannot be built gets its stand-in, if `known` then has one. Such a model refuses to run.
Registry with_stand_ins(Registry registry, const std::shared_ptr<const StandIns>& known);

}  // namespace ganglion::remote
