#include "engine/model/model.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/ir/scheduler.hpp"
#include "engine/model/gradient_paths.hpp"
#include "engine/model/node_builder.hpp"
#include "engine/model/node_patterns.hpp"
#include "engine/model/written_files.hpp"
#include "engine/project/wires.hpp"

namespace ganglion {
namespace {

bool can_build(const Model& model, const Node& node) {
  const auto is_ready = [&](const std::optional<Wire>& wire) { return !wire || model.nodes[wire->source].built; };
  return node.valid && std::ranges::all_of(node.inputs, is_ready);
}

void warn_of_idle_switches(const Model& model, NodeId id, Diagnostics& diagnostics) {
  const Node& node = model.graph.nodes[id];
  for (const std::string& task : node.tasks_off) {
    if (find_named(model.nodes[id].tasks, task) != nullptr) continue;
    if (is_learning_task(task) && is_frozen_by_network(model.graph, id)) continue;
    diagnostics.warn(
        node.line, node.address,
        fmt::format("it has no '{}' to switch off here{}", task,
                    node.references.contains("share") ? "; shared weights are updated by their owner" : ""));
  }
}

template <class Action>
void report_errors(const Node& node, Diagnostics& diagnostics, Action action) {
  try {
    action();
  } catch (const LineError& error) {
    const auto* of_port = dynamic_cast<const PortError*>(&error);
    diagnostics.error(error.line() > 0 ? error.line() : node.line, node.address, error.what(),
                      of_port != nullptr ? of_port->port() : -1);
  } catch (const InputError& error) {
    diagnostics.error(node.line, node.address, error.what());
  }
}

// A node that kept weights of its own in a group with `share` would silently learn apart from its namesake.
void require_shared_weights(const Model& model, NodeId id) {
  const std::vector<Node>& nodes = model.graph.nodes;
  NodeId group = nodes[id].parent;
  while (group != root_node && !nodes[group].references.contains("share")) group = nodes[group].parent;
  if (group == root_node || !nodes[group].valid || nodes[id].references.contains("follow") || model.nodes[id].source)
    return;
  if (std::ranges::none_of(model.nodes[id].blocks,
                           [&](BlockId block) { return model.blocks[block].role == Role::weight; }))
    return;
  const std::string& owner = nodes[nodes[group].references.at("share")].address;
  if (nodes[id].references.contains("share"))
    refuse("its group shares the weights of '{}', but a {} cannot share its own", owner, nodes[id].type->name);
  refuse("its group shares the weights of '{}', which has no {} of this name", owner, nodes[id].type->name);
}

void finish_nodes(Model& model, Diagnostics& diagnostics) {
  for (const NodeId id : model.running_order()) {
    const Node& node = model.graph.nodes[id];
    if (node.type->finish && !can_build(model, node)) continue;
    report_errors(node, diagnostics, [&] {
      if (node.type->finish) {
        NodeBuilder builder(model, id, diagnostics, !node.is(Nesting::group));
        node.type->finish(builder);
      }
      warn_of_idle_switches(model, id, diagnostics);
      require_shared_weights(model, id);
    });
  }
}

void build_members(Model& model, NodeId unit, Diagnostics& diagnostics) {
  for (const NodeId id : model.order.members[unit]) {
    const Node& node = model.graph.nodes[id];
    const bool needs_inputs = !node.runs_ahead() && !node.is(Nesting::group);
    report_errors(node, diagnostics, [&] {
      if (needs_inputs ? !can_build(model, node) : !node.valid) return;
      NodeBuilder builder(model, id, diagnostics, needs_inputs);
      node.type->build(builder);
      BuiltNode& built = model.nodes[id];
      built.built = true;
      if (built.source && built.source->dataset) ++model.dataset_count;
    });
    // Even in a broken unit, the nodes' own errors are worth reporting.
    build_members(model, id, diagnostics);
  }
}

void append_members(const Model& model, NodeId unit, std::vector<NodeId>& ids) {
  for (const NodeId id : model.order.members[unit]) {
    if (model.nodes[id].built) ids.push_back(id);
    append_members(model, id, ids);
  }
}

}  // namespace

BlockId Model::add_block(Block block) {
  const auto id = static_cast<BlockId>(blocks.size());
  if (!block_ids.emplace(block.address, id).second)
    refuse("two blocks would be named '{}'; choose another name", block.address);
  blocks.push_back(std::move(block));
  return id;
}

const Block* Model::find_block(const std::string& address) const {
  const auto found = block_ids.find(address);
  return found == block_ids.end() ? nullptr : &blocks[found->second];
}

BlockId Model::block_at(const std::string& address) const {
  if (const auto found = block_ids.find(address); found != block_ids.end()) return found->second;
  const std::string node = address.substr(0, address.find('.'));
  const bool node_exists = graph.by_address.contains(node);
  if (node_exists) {
    const NodeId id = graph.by_address.at(node);
    if (graph.nodes[id].is(Nesting::group) && graph.nodes[id].properties.has("outputs") && node != address) {
      const Wire wire = group_output(graph, id, address.substr(node.size() + 1), 0);
      return block_at(graph.nodes[wire.source].address + "." + wire.block);
    }
    const std::map<std::string, NodeId>& references = graph.nodes[id].references;
    const auto owner = references.find("share");
    const std::string shared =
        owner == references.end() ? "" : graph.nodes[owner->second].address + address.substr(node.size());
    if (block_ids.contains(shared)) refuse("there is no block '{}', since the layer shares '{}'", address, shared);
  }
  std::vector<std::string> candidates;
  for (const Block& block : blocks) {
    if (!node_exists || block.address.starts_with(node + ".")) candidates.push_back(block.address);
  }
  refuse("there is no block '{}'.{}", address, suggest(address, candidates));
}

NodeId Model::owner_of(const std::string& address) const {
  return graph.by_address.at(address.substr(0, address.find('.')));
}

PortKind Model::port_kind(const Node& node, std::size_t port) const {
  const bool broadcasts = nodes[graph.by_address.at(node.address)].results.broadcasts_matrices;
  return broadcasts ? PortKind::broadcast : node.type->port_kind(port);
}

bool Model::may_be_skipped(NodeId id) const {
  const NodeId unit = graph.nodes[id].unit;
  return unit != root_node && (control[unit].when || may_be_skipped(unit));
}

std::int64_t Model::runs_of_a_step(NodeId id) const {
  const NodeId unit = graph.nodes[id].unit;
  return unit == root_node ? 1 : std::min(runs_of_a_step(unit) * control[unit].iterations, std::int64_t{1} << 31U);
}

std::vector<NodeId> Model::running_order() const {
  std::vector<NodeId> ids;
  append_members(*this, root_node, ids);
  return ids;
}

Model build_model(const Project& project, const Registry& registry, Diagnostics& diagnostics,
                  const std::vector<Query>& queries, Ranks* ranks, const Model* whole) {
  Model model{.queries = queries, .ranks = ranks, .whole = whole};
  model.graph = read_graph(project, registry, diagnostics);
  freeze_picked_nodes(model.graph);
  model.order = order_nodes(model.graph, diagnostics);
  model.leads_to_objective = nodes_before_objectives(model);
  model.nodes.resize(model.graph.nodes.size());
  model.control.resize(model.nodes.size());
  model.training.resize(model.nodes.size());
  build_members(model, root_node, diagnostics);
  finish_nodes(model, diagnostics);
  if (!diagnostics.has_errors()) check_gradient_paths(model, diagnostics);
  if (!diagnostics.has_errors()) add_control_blocks(model);
  check_written_files(model, diagnostics);
  model.whole = nullptr;
  return model;
}

}  // namespace ganglion
