#pragma once

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

// The block `output` of a node that picks one of its input's columns for each row. No gradient passes it.
BlockRef add_index_output(NodeBuilder& builder);

}  // namespace ganglion::nodes
