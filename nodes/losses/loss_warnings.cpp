#include "nodes/losses/loss_warnings.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "engine/model/node_builder.hpp"
#include "engine/model/upstream.hpp"
#include "nodes/data/dataset/row_counts.hpp"
#include "nodes/layers/layer_weights.hpp"

namespace ganglion::nodes {
namespace {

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
    if (!model.nodes[id].built || model.graph.nodes[id].stops_gradient()) continue;
    const NodeId owner = weights_owner(model.graph, id);
    const auto is_weight = [&](BlockId block) { return model.blocks[block].role == Role::weight; };
    if (std::ranges::any_of(model.nodes[owner].blocks, is_weight)) {
      // A QTable and a layer with `follow` update themselves. A sharer in a network has a warning of its own.
      if (find_named(model.nodes[owner].tasks, "update") != nullptr || model.training[model.trainer_of(id)].learns) {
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
  if (layers.outside.empty() || (layers.any_can_learn && builder.is_in_network())) return;
  std::ranges::sort(layers.outside);
  builder.warn_property("inputs", fmt::format("no Network trains {}, so nothing there learns from this loss; put the "
                                              "layers and the loss in a Network, with no If or Loop in between",
                                              list_text(layers.outside)));
}

void warn_of_probabilities_as_logits(NodeBuilder& builder) {
  const std::vector<Node>& nodes = builder.graph().nodes;
  const std::vector<BuiltNode>& built = builder.model().nodes;
  const Wire* wire = &*builder.node().inputs[0];
  while (nodes[wire->source].type->traits.values != ValueFlow::computed && !nodes[wire->source].stops_gradient())
    wire = &*nodes[wire->source].inputs[0];
  if (wire->block != "output") return;
  const std::string& function = built[wire->source].results.last_function;
  const std::vector<std::string>& kinds = find_named(builder.node().type->properties, "kind")->choices;
  if (kinds[builder.properties().integer("kind")] != function + "_cross_entropy") return;
  builder.warn_property("kind",
                        fmt::format("'{0}' ends in a {1}, and {1}_cross_entropy applies another, which stunts "
                                    "learning; remove the first, and read the probabilities from '{2}.prediction'",
                                    nodes[wire->source].address, function, builder.node().address));
}

void warn_of_unequal_datasets(NodeBuilder& builder) {
  if (const std::string cause = unequal_row_counts(builder, 0, 1); !cause.empty())
    builder.warn_property("inputs", cause + ", so a row does not keep its target");
}

void warn_of_spare_outputs(NodeBuilder& builder) {
  const auto& classes = builder.block(builder.input(1)).classes;
  const std::optional<PredictionAndTarget>& predicts = builder.built().measures.predicts;
  const int outputs = builder.input(0).columns();
  if (!classes || !predicts || !predicts->picks_a_class || outputs <= std::ssize(*classes)) return;
  builder.warn_property("inputs", fmt::format("its input has {} values for the classes {}, so some stand for no class; "
                                              "give the last layer one unit for each, or list all in 'classes'",
                                              outputs, list_text(*classes)));
}

// A Text's target is the next time step of its input.
void warn_of_attention_to_targets(NodeBuilder& builder) {
  const Model& model = builder.model();
  const Wire& target = *builder.node().inputs[1];
  if (model.graph.nodes[target.source].type->name != "Text" || target.block != "targets") return;
  for (const NodeId id : upstream_of(model.graph, {builder.node().inputs[0]->source})) {
    const Node& node = model.graph.nodes[id];
    if (!model.nodes[id].built || node.type->name != "Attention" || node.properties.boolean("causal")) continue;
    const Wire& context = node.inputs[1] ? *node.inputs[1] : *node.inputs[0];
    const Block* block = model.find_block(model.graph.nodes[context.source].address + "." + context.block);
    if (block->shape.size() < 3 || block->shape[1] == 1 || !row_origins(model, context.source).contains(target.source))
      continue;
    return builder.warn_property(
        "inputs", fmt::format("'{}' sees the characters that are to be predicted, so the scores will be far too good; "
                              "give it 'causal: true'",
                              node.address));
  }
}

}  // namespace

void warn_of_slips_before_loss(NodeBuilder& loss) {
  warn_of_layers_outside_networks(loss);
  warn_of_probabilities_as_logits(loss);
  warn_of_unequal_datasets(loss);
  warn_of_spare_outputs(loss);
  warn_of_attention_to_targets(loss);
}

}  // namespace ganglion::nodes
