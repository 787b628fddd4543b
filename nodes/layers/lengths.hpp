// The port `length` of the nodes that take padded sequences.
#pragma once

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

Port length_port_of_sequences();

// A length for each sample of the input at `sequences_port`, or empty if the port is not wired. The run stops at a
// value that is no length.
BlockRef checked_lengths(NodeBuilder& builder, int port, int sequences_port = 0);

// The same for a node that also takes other inputs than sequences, which can have no lengths.
BlockRef lengths_of_sequences(NodeBuilder& builder, int port);

enum class Filler { zeros, unknown };

// A copy of `values`, which has the time steps of the node's first input, with other values as its padding.
Flow add_counted(NodeBuilder& builder, const std::string& name, const Flow& values, const BlockRef& lengths,
                 Filler filler);

// A node that knows the lengths of some sequences, and the block that holds them.
struct KnownLengths {
  const Node* node;
  std::string block;
};

// Once every node is built: what shows that the sequences at the node's first input are padded.
std::vector<KnownLengths> signs_of_padding(const NodeBuilder& builder);

// Once every node is built: the nodes with a `length` that the time steps of this block lead to.
std::vector<KnownLengths> lengths_after(const Model& model, NodeId owner, const std::string& block);

bool is_recurrent_without_length(const Node& node);

// For a node that needs the end of each sequence. Throws if that would lie in the zeros of a recurrent layer.
void require_length_after_padded_layer(NodeBuilder& builder);

}  // namespace ganglion::nodes
