#pragma once

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

// For a Dataset, once every node is built. If a `length` shows that its rows are padded, its mean and deviation become
// those of the time steps that count. Throws an InputError if the padding cannot be kept from them, or from weights.
void leave_padding_out(NodeBuilder& builder);

}  // namespace ganglion::nodes
