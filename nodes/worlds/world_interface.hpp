// What every world shows to an agent, whether it is built in or written as equations. docs/worlds.md describes it.
#pragma once

#include <string>
#include <vector>

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

// One of several choices, or else real numbers between bounds.
struct ActionSpace {
  int choices = 0;
  std::vector<float> low;
  std::vector<float> high;

  static ActionSpace discrete(int choices) { return {choices, {0}, {static_cast<float>(choices - 1)}}; }

  int width() const { return static_cast<int>(low.size()); }
  int policy_width() const { return choices > 0 ? choices : width(); }
};

// Adds the blocks `action`, `low` and `high`. Returns [copies, width], the actions that this step applies.
BlockRef add_actions(NodeBuilder& builder, const ActionSpace& space);

// For `legal` and `opponent`, in a world where they never change.
void add_fixed_block(NodeBuilder& builder, const std::string& name, const Shape& shape, float value);

// The rows of `picture`.
int drawn_copies(const NodeBuilder& builder, int copies);

BlockRef add_picture(NodeBuilder& builder, const std::string& name, const Shape& shape);

struct WorldHelp {
  const char* action;
  const char* observation;
  const char* limit;  // its default
};

// Completes a type with the port, the properties, the blocks and the tasks of a world.
NodeType as_world(NodeType type, WorldHelp help);

}  // namespace ganglion::nodes
