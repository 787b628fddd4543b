// The blocks of a world that an agent can often leave out. Most worlds allow every action and have no opponent, and
// say so in a constant, which then costs an agent nothing.
#pragma once

#include <optional>

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

// The one value of a source's constant block, if it has only one.
std::optional<float> fixed_value(const Model& model, BlockId block);

// One value for each of the `scores`. It is empty if it is not wired, or always allows every action.
BlockRef legal_input(NodeBuilder& builder, int port, const BlockRef& scores);

// One value for each row. It is empty if it is not wired, or is never raised.
BlockRef rare_signal(NodeBuilder& builder, int port, int rows);

Port legal_port();
Port opponent_port();

}  // namespace ganglion::nodes
