#include "nodes/layers/lengths.hpp"

#include <set>

#include "nodes/data/dataset/pairing.hpp"
#include "nodes/data/dataset/row_counts.hpp"
#include "nodes/signals/signal_inputs.hpp"
#include "tasks/math/lengths.hpp"

namespace ganglion::nodes {
namespace {

const Wire* wire_named(const Node& node, const char* port) {
  if (node.type == nullptr) return nullptr;
  const Port* found = find_named(node.type->ports, port);
  const auto index = found != nullptr ? static_cast<std::size_t>(found - node.type->ports.data()) : node.inputs.size();
  return index < node.inputs.size() && node.inputs[index] ? &*node.inputs[index] : nullptr;
}

using WiredBlocks = std::set<std::pair<NodeId, std::string>>;

// The blocks that lead to the node's first input, as far as they have its time steps. A context has its own.
WiredBlocks sequences_before(const NodeBuilder& builder) {
  const BlockRef input = builder.input(0);
  WiredBlocks found;
  for (std::vector<const Wire*> open{&*builder.node().inputs[0]}; !open.empty();) {
    const Wire& wire = *open.back();
    open.pop_back();
    const Node& source = builder.graph().nodes[wire.source];
    const Block* block = builder.model().find_block(source.address + "." + wire.block);
    if (block == nullptr || block->shape.size() < 2 || block->shape[0] != input.length(0) ||
        block->shape[1] != input.length(1) || !found.emplace(wire.source, wire.block).second)
      continue;
    for (const std::optional<Wire>& next : source.inputs) {
      if (next && &*next != wire_named(source, "context")) open.push_back(&*next);
    }
  }
  return found;
}

}  // namespace

Port length_port_of_sequences() {
  return {"length", "for each sequence, how many of its time steps count; the others are padding", true};
}

BlockRef checked_lengths(NodeBuilder& builder, int port, int sequences_port) {
  BlockRef lengths = row_values(builder, port, builder.input(sequences_port).length(0));
  if (!lengths) return lengths;
  if (const std::string cause = unequal_row_counts(builder, sequences_port, port); !cause.empty())
    builder.refuse_input(port, cause + ", and each sequence needs its own length");
  const tasks::CheckLengths check{lengths, builder.add_block("sound_lengths", Role::scratch, {lengths.size()}),
                                  builder.add_counter("runs"), builder.add_counter("failed_run")};
  builder.add_task("forward", Stage::forward, check);
  builder.built().io.assertion = Assertion{
      check.failed_run, "a 'length' must be a whole number from 0 up, so it cannot be scaled or standardized"};
  return lengths;
}

BlockRef lengths_of_sequences(NodeBuilder& builder, int port) {
  if (builder.input(port) && builder.input(0).rank() != 3) {
    builder.refuse_input(port, fmt::format("'length' is for sequences, [batch, time, features], and the input is {}",
                                           shape_text(builder.input(0).shape())));
  }
  return checked_lengths(builder, port);
}

Flow add_counted(NodeBuilder& builder, const std::string& name, const Flow& values, const BlockRef& lengths,
                 Filler filler) {
  Flow counted = builder.add_flow(name, Role::scratch, values.value.shape(), static_cast<bool>(values.delta));
  builder.add_passes(
      tasks::CountedSteps{values, lengths, counted, builder.input(0).length(1), filler == Filler::unknown});
  return counted;
}

std::vector<KnownLengths> signs_of_padding(const NodeBuilder& builder) {
  std::vector<KnownLengths> signs;
  if (builder.input(0).rank() != 3) return signs;
  const WiredBlocks sequences = sequences_before(builder);
  const std::vector<Node>& nodes = builder.graph().nodes;
  for (NodeId id = 0; id < std::ssize(nodes); ++id) {
    const Node& node = nodes[id];
    if (const Data* data = data_of(builder.model(), id); data != nullptr && data->is_padded) {
      if (sequences.contains({id, "features"})) signs.push_back({&node, node.address + ".lengths"});
    }
    const Wire* lengths = wire_named(node, "length");
    const Wire* measured = wire_named(node, wire_named(node, "context") != nullptr ? "context" : "input");
    if (lengths != nullptr && measured != nullptr && sequences.contains({measured->source, measured->block}))
      signs.push_back({&node, nodes[lengths->source].address + "." + lengths->block});
  }
  return signs;
}

void require_length_after_padded_layer(NodeBuilder& builder) {
  if (wire_named(builder.node(), "length") != nullptr) return;
  for (const auto& [node, block] : signs_of_padding(builder)) {
    if (find_named(node->type->properties, "stateful") == nullptr) continue;
    builder.refuse_input(0, fmt::format("the sequences are padded, as the 'length' of '{}' shows, so their ends would "
                                        "be missed; wire '{}' to 'length' here too",
                                        node->address, block));
  }
}

}  // namespace ganglion::nodes
