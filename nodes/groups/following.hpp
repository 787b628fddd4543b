// A group with `follow` keeps a lagging copy of another group's weights, whatever nodes they belong to.
#pragma once

#include <vector>

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

std::vector<Property> with_following(std::vector<Property> properties);

// Once every node is built.
void add_following(NodeBuilder& group);

}  // namespace ganglion::nodes
