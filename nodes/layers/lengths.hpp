// The port `length` of the nodes that take padded sequences.
#pragma once

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

Port length_port_of_sequences();

// A length for each sample of the input at `sequences_port`, or empty if the port is not wired. The run stops at a
// value that is no length.
BlockRef checked_lengths(NodeBuilder& builder, int port, int sequences_port = 0);

}  // namespace ganglion::nodes
