#pragma once

#include <optional>

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

// The `steps` of the Rollout that the wire comes from. It is empty if it comes from anything else.
std::optional<int> rollout_steps(const Graph& graph, const std::optional<Wire>& wire);

// Gives the node an output that holds the rows of an input, with the input's name and what is known of its values.
// It returns an empty block if that output is a constant.
BlockRef add_rows_of(NodeBuilder& builder, int port, Role role, const Shape& shape);

}  // namespace ganglion::nodes
