#include "exchange/dependencies.hpp"

#include <algorithm>

#include "engine/ir/scheduler.hpp"

namespace ganglion::exchange {
namespace {

// For each block, what the commands that write it read, and the signals of the branches that they stand in.
using Reads = std::vector<std::vector<BlockId>>;

void note_reads(const Program& program, const std::vector<BlockId>& signals, Reads& reads) {
  for (const Command& command : program) {
    std::vector<BlockId> read = signals;
    if (const Program* body = command.body()) {
      if (const Branch* branch = command.branch()) read.push_back(branch->signal);
      note_reads(*body, read, reads);
      continue;
    }
    for (const Operand& operand : command.operands) {
      if (operand.reads()) read.push_back(operand.block);
    }
    for (const Operand& operand : command.operands) {
      if (operand.writes()) reads[operand.block].insert(reads[operand.block].end(), read.begin(), read.end());
    }
  }
}

}  // namespace

Dependencies dependencies_of(const Model& model, const std::vector<BlockId>& results) {
  Reads reads(model.blocks.size());
  note_reads(record_step(model, Purpose::evaluation), {}, reads);

  Dependencies found;
  for (std::vector<BlockId> open = results; !open.empty();) {
    const BlockId id = open.back();
    open.pop_back();
    if (!found.blocks.insert(id).second) continue;
    found.nodes.insert(model.owner_of(id));
    if (is_input(model, id)) found.inputs.push_back(id);
    for (const BlockId read : reads[id]) {
      if (!is_input(model, id) || model.blocks[read].role == Role::weight) open.push_back(read);
    }
  }
  std::ranges::sort(found.inputs);
  return found;
}

std::optional<BlockId> wired_block(const Model& model, const Node& node, std::size_t port) {
  if (port >= node.inputs.size() || !node.inputs[port]) return std::nullopt;
  return model.block_at(model.graph.nodes[node.inputs[port]->source].address + "." + node.inputs[port]->block);
}

bool is_input(const Model& model, BlockId block) {
  const NodeType& type = *node_of(model, block).type;
  const bool is_source = type.traits.is_source || (type.ports.empty() && type.nesting == Nesting::leaf);
  return is_source && !is_stored(model.blocks[block]);
}

std::vector<NodeId> ifs_around(const Model& model, NodeId id) {
  std::vector<NodeId> ifs;
  for (NodeId unit = model.graph.nodes[id].unit; unit != root_node; unit = model.graph.nodes[unit].unit) {
    if (model.control[unit].when) ifs.push_back(unit);
  }
  return ifs;
}

}  // namespace ganglion::exchange
