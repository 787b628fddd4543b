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

const Block* block_of(const Model& model, const Wire& wire) {
  return model.find_block(model.graph.nodes[wire.source].address + "." + wire.block);
}

// The input that a node's `length` is about.
const Wire* measured_wire(const Node& node) {
  return wire_named(node, wire_named(node, "context") != nullptr ? "context" : "input");
}

// The blocks that lead to the wire, as far as they have the time steps of `shape`. A context has its own.
WiredBlocks sequences_before(const Model& model, const Wire& end, const Shape& shape) {
  WiredBlocks found;
  for (std::vector<const Wire*> open{&end}; !open.empty();) {
    const Wire& wire = *open.back();
    open.pop_back();
    const Node& source = model.graph.nodes[wire.source];
    const Block* block = block_of(model, wire);
    if (block == nullptr || block->shape.size() < 2 || block->shape[0] != shape[0] || block->shape[1] != shape[1] ||
        !found.emplace(wire.source, wire.block).second)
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
  const WiredBlocks sequences = sequences_before(builder.model(), *builder.node().inputs[0], builder.input(0).shape());
  const std::vector<Node>& nodes = builder.graph().nodes;
  for (NodeId id = 0; id < std::ssize(nodes); ++id) {
    const Node& node = nodes[id];
    if (const Data* data = data_of(builder.model(), id); data != nullptr && data->is_padded) {
      if (sequences.contains({id, "features"})) signs.push_back({&node, node.address + ".lengths"});
    }
    const Wire* lengths = wire_named(node, "length");
    const Wire* measured = measured_wire(node);
    if (lengths != nullptr && measured != nullptr && sequences.contains({measured->source, measured->block}))
      signs.push_back({&node, nodes[lengths->source].address + "." + lengths->block});
  }
  return signs;
}

std::vector<KnownLengths> lengths_after(const Model& model, NodeId owner, const std::string& block) {
  const std::vector<Node>& nodes = model.graph.nodes;
  // A vector may have as many features as there are time steps by chance.
  const auto makes_it_a_sequence = [&](const auto& entry) {
    const Node& node = nodes[entry.first];
    return model.nodes[entry.first].built && node.type->traits.values == ValueFlow::copied &&
           node.inputs[0]->source == owner && node.inputs[0]->block == block;
  };
  const bool has_time_axis = model.blocks[model.block_at(nodes[owner].address + "." + block)].shape.size() > 2;
  std::vector<KnownLengths> signs;
  for (const NodeId id : model.running_order()) {
    const Wire* lengths = wire_named(nodes[id], "length");
    const Wire* measured = measured_wire(nodes[id]);
    const Block* sequences = lengths != nullptr && measured != nullptr ? block_of(model, *measured) : nullptr;
    if (sequences == nullptr || sequences->shape.size() != 3 || sequences->shape[1] == 1) continue;
    const WiredBlocks inputs = sequences_before(model, *measured, sequences->shape);
    const Wire* target = wire_named(nodes[id], "target");
    if ((inputs.contains({owner, block}) && (has_time_axis || std::ranges::any_of(inputs, makes_it_a_sequence))) ||
        (target != nullptr && sequences_before(model, *target, sequences->shape).contains({owner, block})))
      signs.push_back({&nodes[id], nodes[lengths->source].address + "." + lengths->block});
  }
  return signs;
}

bool is_recurrent_without_length(const Node& node) {
  return find_named(node.type->properties, "stateful") != nullptr &&
         find_named(node.type->ports, "length") != nullptr && wire_named(node, "input") != nullptr &&
         wire_named(node, "length") == nullptr;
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
