#include "nodes/losses/loss_warnings.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "engine/model/node_builder.hpp"
#include "formats/formula.hpp"
#include "nodes/layers/weights.hpp"

namespace ganglion::nodes {
namespace {

// They pick or move values, so probabilities stay probabilities.
const std::set<std::string> moves_values{"Reshape", "Transpose", "Reverse", "Slice", "Fork", "LastStep", "Dropout"};

std::string choice_of(const Node& node, const std::string& name) {
  const Property* property = find_named(node.type->properties, name);
  const bool is_chosen = property != nullptr && property->type == PropertyType::choice && node.properties.has(name);
  return is_chosen ? property->choices.at(node.properties.integer(name)) : "";
}

struct Layers {
  std::vector<std::string> outside;  // any network
  bool any_can_learn = false;
};

// The layers that a gradient would reach from a node, without going on past one that can learn.
Layers layers_before(const Model& model, NodeId start) {
  Layers layers;
  std::set<NodeId> seen{start};
  for (std::vector<NodeId> open{start}; !open.empty();) {
    const NodeId id = open.back();
    open.pop_back();
    if (!model.nodes[id].built || model.nodes[id].stops_gradient) continue;
    const NodeId owner = owner_of(model.graph, id);
    const auto is_weight = [&](BlockId block) { return model.blocks[block].role == Role::weight; };
    if (std::ranges::any_of(model.nodes[owner].blocks, is_weight)) {
      // A QTable and a layer with `follow` update themselves. A sharer in a network has a warning of its own.
      if (find_named(model.nodes[owner].tasks, "update") != nullptr || model.nodes[model.graph.nodes[id].unit].learns) {
        layers.any_can_learn = true;
        continue;
      }
      if (!model.graph.nodes[owner].tasks_off.contains("update"))
        layers.outside.push_back(model.graph.nodes[id].address);
    }
    for (const std::optional<Wire>& wire : model.graph.nodes[id].inputs) {
      if (wire && seen.insert(wire->source).second) open.push_back(wire->source);
    }
  }
  return layers;
}

void warn_of_layers_outside_networks(NodeBuilder& builder) {
  // With either of these, the loss may well be there to judge what was trained elsewhere.
  if (builder.graph().nodes[root_node].properties.has("weights") || builder.node().tasks_off.contains("backward"))
    return;
  Layers layers = layers_before(builder.model(), builder.node().inputs[0]->source);
  // Fixed layers before trained ones, such as a reservoir, are no slip.
  if (layers.outside.empty() || (layers.any_can_learn && is_in_network(builder))) return;
  std::ranges::sort(layers.outside);
  builder.warn_property("inputs", fmt::format("no Network trains {}, so nothing there learns from this loss; put the "
                                              "layers and the loss in a Network, with no If or Loop in between",
                                              list_text(layers.outside)));
}

// The name of the function that a node applies last, if it tells.
std::string last_function_of(const Node& node) {
  if (node.type->name == "Expression") {
    const Formula formula = parse_formula(node.properties.text("formula"));
    return formula.kind == Formula::Kind::call ? formula.name : "";
  }
  return node.type->name == "ClassicGRU" ? "" : choice_of(node, "activation");  // its own is that of a gate
}

void warn_of_probabilities_as_logits(NodeBuilder& builder) {
  const std::vector<Node>& nodes = builder.graph().nodes;
  const Wire* wire = &*builder.node().inputs[0];
  while (moves_values.contains(nodes[wire->source].type->name)) wire = &*nodes[wire->source].inputs[0];
  if (wire->block != "output") return;
  const std::string function = last_function_of(nodes[wire->source]);
  if (choice_of(builder.node(), "kind") != function + "_cross_entropy") return;
  builder.warn_property("kind",
                        fmt::format("'{0}' ends in a {1}, and {1}_cross_entropy applies another, which stunts "
                                    "learning; remove the first, and read the probabilities from '{2}.prediction'",
                                    nodes[wire->source].address, function, builder.node().address));
}

}  // namespace

NodeType with_loss_warnings(NodeType loss) {
  loss.finish = [own = std::move(loss.finish)](NodeBuilder& builder) {
    if (own) own(builder);
    warn_of_layers_outside_networks(builder);
    warn_of_probabilities_as_logits(builder);
  };
  return loss;
}

}  // namespace ganglion::nodes
