// How a Network's learning rate changes from update to update.
#pragma once

#include <vector>

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

std::vector<Property> schedule_properties();

// Adds the task `schedule`, which sets `rate`, and returns the block in which it counts the updates.
BlockRef add_schedule(NodeBuilder& network, float base_rate, const BlockRef& rate);

}  // namespace ganglion::nodes
