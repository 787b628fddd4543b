#include <set>

#include "nodes/layer.hpp"
#include "nodes/registry.hpp"
#include "nodes/weights.hpp"
#include "tasks/linear.hpp"

namespace ganglion::nodes {
namespace {

// Follows `share` to the layer that has weights of its own.
NodeId owner_of_weights(const NodeBuilder& builder) {
  const std::vector<Node>& nodes = builder.graph().nodes;
  NodeId owner = builder.id();
  for (std::set<NodeId> seen{owner}; nodes[owner].references.contains("share");) {
    owner = nodes[owner].references.at("share");
    if (nodes[owner].type != builder.node().type) {
      builder.refuse_property(
          "share", fmt::format("it can share only the weights of a Dense, and '{}' is none", nodes[owner].address));
    }
    if (!seen.insert(owner).second)
      builder.refuse_property("share", "'share' leads round in a circle, so no layer has the weights");
  }
  if (nodes[owner].valid && builder.properties().boolean("use_bias") && !nodes[owner].properties.boolean("use_bias")) {
    builder.refuse_property(
        "share", fmt::format("'{}' has no bias to share; set use_bias to false here too", nodes[owner].address));
  }
  return owner;
}

int count_units(NodeBuilder& builder) {
  const BlockRef like = builder.gradientless_input(1);
  const bool given = builder.properties().has("units");
  if (given && like)
    builder.refuse_input(
        1, "a Dense takes one input; its second port, 'like', stands in place of 'units'. A Join can combine inputs");
  if (!given && !like) refuse("Dense needs 'units': the number of outputs");
  return given ? builder.properties().integer("units") : like.columns();
}

void build(NodeBuilder& builder) {
  const Flow input = builder.differentiable_input(0);
  const int units = count_units(builder);
  const int features = input.value.columns();
  Shape shape = input.value.rank() >= 4 ? Shape{input.value.rows(), features} : input.value.shape();
  shape.back() = units;
  const bool trained = is_in_network(builder);
  const LayerOutput layer = add_layer_output(builder, shape, trained);

  const NodeId owner = owner_of_weights(builder);
  const Flow weights = add_trained_weight(builder, owner, "weights", {units, features});
  const Flow bias =
      builder.properties().boolean("use_bias") ? add_trained_weight(builder, owner, "bias", {units}) : Flow{};
  if (owner == builder.id()) {
    initialize(builder, weights.value, "weights", {static_cast<double>(features), static_cast<double>(units)},
               layer.activation);
  } else {
    builder.warn_unused({"initializer"}, "on shared weights");
  }

  const BlockRef ones = bias.delta ? add_ones(builder, "ones", input.value.rows()) : BlockRef{};
  builder.add_passes(tasks::Linear{input, weights, bias, layer.sum, ones});
  layer.add_tasks(builder);
}

}  // namespace

NodeType dense() {
  using enum PropertyType;
  return {.name = "Dense",
          .summary = "A fully connected layer. It flattens an image, and treats each time step of a sequence alike.",
          .ports = {{"input", "vectors, sequences or images"},
                    {"like", "in place of units, a block with as many features as the output should have", true}},
          .properties = with_activation({
              {.name = "units",
               .type = integer,
               .help = "the number of outputs, required unless like is wired",
               .least = 1},
              bias_property(),
              {.name = "share", .type = node, .help = "another Dense, whose weights and bias it uses"},
              initializer_property(),
          }),
          .blocks = {{"output", "the result, [batch, units]"},
                     {"weights", "[units, inputs], absent with share"},
                     {"bias", "[units], absent with share or without use_bias"}},
          .tasks = learning_tasks(),
          .build = build};
}

}  // namespace ganglion::nodes
