#include "engine/model/gradient_paths.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <unordered_set>
#include <utility>

#include <fmt/core.h>

namespace ganglion {
namespace {

using NodeSet = std::unordered_set<NodeId>;

// A layer in an If or a Loop, which the network around that cannot train.
bool holds_idle_weights(const Model& model, NodeId unit) {
  return !model.training[unit].carries_gradients() && std::ranges::any_of(model.order.members[unit], [&](NodeId id) {
    const auto is_weight = [&](BlockId block) { return model.blocks[block].role == Role::weight; };
    return std::ranges::any_of(model.nodes[id].blocks, is_weight) || holds_idle_weights(model, id);
  });
}

// A node that closes a cycle does not wait for its input, but may pass a gradient to it.
std::vector<NodeId> gradient_sources(const Model& model, NodeId id) {
  if (model.graph.nodes[id].stops_gradient()) return {};
  std::vector<NodeId> sources = model.order.sources[id];
  const Node& node = model.graph.nodes[id];
  for (const std::optional<Wire>& wire : node.inputs) {
    if (!wire || !node.runs_ahead()) continue;
    const NodeId unit = model.graph.nodes[wire->source].unit;
    sources.push_back(unit == node.unit ? wire->source : unit);
  }
  return sources;
}

// Each of these goes round until it finds no more, since a gradient may follow a cycle.
NodeSet after_weights(const Model& model, NodeId unit) {
  NodeSet found;
  const auto is_found = [&](NodeId source) { return found.contains(source); };
  for (std::size_t before = 1; std::exchange(before, found.size()) != found.size();) {
    for (const NodeId id : model.order.members[unit]) {
      if (model.graph.nodes[id].stops_gradient()) continue;
      if (model.nodes[id].gradient.has_trained_weights || holds_idle_weights(model, id) ||
          std::ranges::any_of(gradient_sources(model, id), is_found))
        found.insert(id);
    }
  }
  return found;
}

NodeSet before_objectives(const Model& model, NodeId unit) {
  NodeSet found;
  const std::vector<NodeId>& members = model.order.members[unit];
  for (std::size_t before = 1; std::exchange(before, found.size()) != found.size();) {
    for (auto id = members.rbegin(); id != members.rend(); ++id) {
      if (model.nodes[*id].measures.objective) found.insert(*id);
      if (!found.contains(*id)) continue;
      for (const NodeId source : gradient_sources(model, *id)) found.insert(source);
    }
  }
  return found;
}

bool carries_gradient(const Model& model, NodeId network, const std::optional<Wire>& wire) {
  const auto block =
      wire ? model.block_ids.find(model.graph.nodes[wire->source].address + "." + wire->block) : model.block_ids.end();
  return block != model.block_ids.end() && model.training[network].deltas.contains(block->second);
}

void check_wires(const Model& model, NodeId id, const NodeSet& trained, Diagnostics& diagnostics) {
  const Node& node = model.graph.nodes[id];
  for (std::size_t port = 0; port < node.inputs.size(); ++port) {
    const std::optional<Wire>& wire = node.inputs[port];
    if (!wire || model.nodes[id].gradient.passes[port]) continue;
    const bool touches_loop =
        model.control[node.unit].unrolling || model.control[model.graph.nodes[wire->source].unit].unrolling;
    if (touches_loop ? !carries_gradient(model, model.trainer_of(id), wire) : !trained.contains(wire->source)) continue;
    diagnostics.warn(wire->line, node.address,
                     fmt::format("no gradient passes back along the wire from '{}.{}'",
                                 model.graph.nodes[wire->source].address, wire->block));
  }
}

// An inner network updates between an outer one's forward and backward passes.
void check_shared_weights(const Model& model, NodeId unit, Diagnostics& diagnostics) {
  const Node& network = model.graph.nodes[unit];
  for (NodeId outer = network.unit; outer != root_node; outer = model.graph.nodes[outer].unit) {
    if (!model.training[outer].learns) continue;
    for (const auto& [block, delta] : model.training[unit].deltas) {
      if (!model.training[outer].deltas.contains(block) || model.trainer_of(model.owner_of(block)) != unit) continue;
      return diagnostics.error(
          network.line, network.address,
          fmt::format("it would change '{}' before '{}' has its gradient; move it out of that network",
                      model.blocks[block].address, model.graph.nodes[outer].address));
    }
  }
}

// Weights from outside a network stay as they are in it, which is a slip if nothing else learns there or nothing else
// trains them.
void check_borrowed_weights(const Model& model, NodeId unit, Diagnostics& diagnostics) {
  const Node& network = model.graph.nodes[unit];
  const bool has_own = std::ranges::any_of(model.order.members[unit], [&](NodeId id) {
    return model.nodes[id].gradient.has_trained_weights || model.control[id].unrolling;
  });
  std::set<std::string> warned;
  for (const auto& [block, delta] : model.training[unit].deltas) {
    const Node& owner = model.graph.nodes[model.owner_of(block)];
    const NodeId trainer = model.trainer_of(model.owner_of(block));
    const bool has_network = model.training[trainer].carries_gradients();
    if (trainer == unit || (has_network && has_own) || !warned.insert(owner.address).second) continue;
    const Node& sharer = model.graph.nodes[model.owner_of(delta)];
    diagnostics.warn(
        sharer.line, sharer.address,
        has_network ? fmt::format("only '{}' updates the weights of '{}', so '{}' has none to learn",
                                  model.graph.nodes[trainer].address, owner.address, network.address)
                    : fmt::format("nothing trains the weights of '{0}', which stands in no Network; to train them, "
                                  "remove 'share' here and give '{0}' 'share: {1}'",
                                  owner.address, sharer.address));
  }
}

void check_unit(const Model& model, NodeId unit, Diagnostics& diagnostics) {
  const NodeSet trained = after_weights(model, unit);
  const NodeSet before_loss = before_objectives(model, unit);
  const Node& network = model.graph.nodes[unit];
  const bool learns = model.training[unit].learns;
  const auto has_rule = [&](NodeId id) {
    return std::ranges::count(model.nodes[id].tasks, Stage::rule, &Task::stage) > 0;
  };
  if (learns && before_loss.empty() && std::ranges::none_of(model.order.members[unit], has_rule))
    diagnostics.warn(network.line, network.address, "it has no loss, so it learns nothing");

  for (const NodeId id : model.order.members[unit]) {
    const Node& node = model.graph.nodes[id];
    if (model.control[id].unrolling) {
      for (const NodeId inner : model.order.members[id]) {
        if (learns) check_wires(model, inner, trained, diagnostics);
      }
    } else if (node.is(Nesting::unit) && trained.contains(id) && before_loss.contains(id)) {
      diagnostics.error(
          node.line, node.address,
          fmt::format("a {} runs as one unit, so it cannot stand between the weights of '{}' and its loss{}",
                      node.type->name, network.address,
                      model.control[id].iterations > 1 ? " while it holds a loss, an If, a Loop or a Network" : ""));
    } else if (learns && before_loss.contains(id)) {
      check_wires(model, id, trained, diagnostics);
    } else if (learns && !before_loss.empty() && model.nodes[id].gradient.has_trained_weights) {
      diagnostics.warn(node.line, node.address,
                       fmt::format("it leads to no loss of '{}', so it learns nothing", network.address));
    }
  }
}

}  // namespace

bool leads_to_objective(const Model& model, NodeId id) {
  std::vector<NodeId> open;
  for (const NodeId member : model.order.members[model.graph.nodes[id].unit]) {
    const NodeType* type = model.graph.nodes[member].type;
    if (type != nullptr && type->traits.has_objective) open.push_back(member);
  }
  NodeSet seen(open.begin(), open.end());
  while (!open.empty()) {
    const NodeId next = open.back();
    open.pop_back();
    if (next == id) return true;
    for (const NodeId source : gradient_sources(model, next)) {
      if (seen.insert(source).second) open.push_back(source);
    }
  }
  return false;
}

bool should_unroll(const Model& model, NodeId loop) {
  const NodeId network = model.graph.nodes[loop].unit;
  bool follows_weights = false;
  for (const NodeId id : model.order.members[loop]) {
    const Node& node = model.graph.nodes[id];
    if (node.type == nullptr || node.is(Nesting::unit) || node.type->traits.has_objective) return false;
    follows_weights =
        follows_weights || find_named(node.type->tasks, "update") != nullptr ||
        std::ranges::any_of(node.inputs, [&](const auto& wire) { return carries_gradient(model, network, wire); });
  }
  return model.training[network].carries_gradients() && follows_weights && leads_to_objective(model, loop);
}

void check_gradient_paths(const Model& model, Diagnostics& diagnostics) {
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    if (model.training[id].carries_gradients()) check_unit(model, id, diagnostics);
    if (!model.training[id].learns) continue;
    check_shared_weights(model, id, diagnostics);
    check_borrowed_weights(model, id, diagnostics);
  }
}

}  // namespace ganglion
