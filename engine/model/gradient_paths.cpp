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

// It goes round until it finds no more, since a gradient may follow a cycle.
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

// Whether this holds for a node in the unit, or in a unit within that.
template <class Predicate>
bool holds_any(const Model& model, NodeId unit, const Predicate& predicate) {
  return std::ranges::any_of(model.order.members[unit], [&](NodeId id) {
    return predicate(model.graph.nodes[id]) || holds_any(model, id, predicate);
  });
}

// An If or a Network in it would decide for itself in each iteration, and no tape keeps that.
bool can_unroll(const Model& model, NodeId id) {
  const auto is_obstacle = [](const Node& node) {
    return node.type == nullptr || (node.is(Nesting::unit) && !node.type->traits.iterates);
  };
  const Node& node = model.graph.nodes[id];
  return node.is(Nesting::unit) && !is_obstacle(node) && !holds_any(model, id, is_obstacle);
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

void check_loop(const Model& model, NodeId loop, const NodeSet& trained, Diagnostics& diagnostics) {
  for (const NodeId id : model.order.members[loop]) {
    check_wires(model, id, trained, diagnostics);
    check_loop(model, id, trained, diagnostics);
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

// Whoever picks the layers that learn expects some to, as after an import that added no loss.
void check_picked_layers(const Model& model, NodeId unit, Diagnostics& diagnostics) {
  const Node& network = model.graph.nodes[unit];
  const auto teaches = [&](const Node& node) {
    const std::vector<Task>& tasks = model.nodes[model.graph.by_address.at(node.address)].tasks;
    return node.type->traits.has_objective || std::ranges::count(tasks, Stage::rule, &Task::stage) > 0;
  };
  for (const char* property : {"train", "freeze", "rate_factors"}) {
    if (!network.properties.has(property) || holds_any(model, unit, teaches)) continue;
    return diagnostics.error(network.properties.line(property), network.address,
                             fmt::format("'{}' says which layers learn, but the network has no loss, so none would; "
                                         "add a Loss{}, or import the model again with --loss",
                                         property, model.training[unit].learns ? "" : " and set 'learn' to true"));
  }
}

void check_unit(const Model& model, NodeId unit, Diagnostics& diagnostics) {
  const NodeSet trained = after_weights(model, unit);
  const auto is_before_loss = [&](NodeId id) -> bool { return model.leads_to_objective[id]; };
  const bool has_loss = std::ranges::any_of(model.order.members[unit], is_before_loss);
  const Node& network = model.graph.nodes[unit];
  const bool learns = model.training[unit].learns;
  const auto has_rule = [&](NodeId id) {
    return std::ranges::count(model.nodes[id].tasks, Stage::rule, &Task::stage) > 0;
  };
  if (learns && !has_loss && std::ranges::none_of(model.order.members[unit], has_rule))
    diagnostics.warn(network.line, network.address, "it has no loss, so it learns nothing");

  for (const NodeId id : model.order.members[unit]) {
    const Node& node = model.graph.nodes[id];
    if (model.control[id].unrolling) {
      if (learns) check_loop(model, id, trained, diagnostics);
    } else if (node.is(Nesting::unit) && trained.contains(id) && is_before_loss(id)) {
      diagnostics.error(
          node.line, node.address,
          fmt::format("a {} runs as one unit, so it cannot stand between the weights of '{}' and its loss{}",
                      node.type->name, network.address,
                      !node.type->traits.iterates ? ""
                      : can_unroll(model, id)     ? " unless the types of its layers declare 'has_trained_weights'"
                                                  : " while it holds an If or a Network"));
    } else if (learns && is_before_loss(id)) {
      check_wires(model, id, trained, diagnostics);
    } else if (learns && has_loss && model.nodes[id].gradient.has_trained_weights) {
      diagnostics.warn(node.line, node.address,
                       fmt::format("it leads to no loss of '{}', so it learns nothing", network.address));
    }
  }
}

}  // namespace

std::vector<bool> nodes_before_objectives(const Model& model) {
  const auto has_objective = [](const Node& node) { return node.type != nullptr && node.type->traits.has_objective; };
  const std::vector<Node>& nodes = model.graph.nodes;
  std::vector<NodeId> open;
  for (NodeId id = 1; id < std::ssize(nodes); ++id) {
    if (has_objective(nodes[id]) || (can_unroll(model, id) && holds_any(model, id, has_objective))) open.push_back(id);
  }
  std::vector<bool> found(nodes.size());
  while (!open.empty()) {
    const NodeId id = open.back();
    open.pop_back();
    if (found[id]) continue;
    found[id] = true;
    for (const NodeId source : gradient_sources(model, id)) {
      if (source != root_node && nodes[source].unit == nodes[id].unit) open.push_back(source);
    }
  }
  return found;
}

bool should_unroll(const Model& model, NodeId loop) {
  const NodeId network = model.trainer_of(loop);
  const bool is_nested = network != model.graph.nodes[loop].unit;
  const auto follows_weights = [&](const Node& node) {
    return node.type->traits.has_trained_weights ||
           std::ranges::any_of(node.inputs, [&](const auto& wire) { return carries_gradient(model, network, wire); });
  };
  return model.training[network].carries_gradients() && (is_nested || model.leads_to_objective[loop]) &&
         can_unroll(model, loop) && holds_any(model, loop, follows_weights);
}

void check_gradient_paths(const Model& model, Diagnostics& diagnostics) {
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    if (model.graph.nodes[id].is(Nesting::unit) && model.queries.empty()) check_picked_layers(model, id, diagnostics);
    if (model.training[id].carries_gradients()) check_unit(model, id, diagnostics);
    if (!model.training[id].learns) continue;
    check_shared_weights(model, id, diagnostics);
    check_borrowed_weights(model, id, diagnostics);
  }
}

}  // namespace ganglion
