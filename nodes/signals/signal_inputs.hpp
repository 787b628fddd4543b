#pragma once

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

// A port that takes one value, or one for each of `rows`. Empty if it is not wired.
BlockRef signal_input(NodeBuilder& builder, int port, int rows = 1);

// A port that takes exactly one value for each of `rows`. Empty if it is not wired.
BlockRef row_values(NodeBuilder& builder, int port, int rows);

}  // namespace ganglion::nodes
