#include "engine/model/node_builder.hpp"
#include "nodes/layers/initializers.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/layers/layer_weights.hpp"
#include "tasks/layers/linear.hpp"

namespace ganglion::nodes {
namespace {

int count_units(NodeBuilder& builder) {
  const BlockRef like = builder.gradientless_input(1);
  const bool given = builder.properties().has("units");
  if (given && like)
    builder.refuse_input(
        1, "a Dense takes one input; its second port, 'like', stands in place of 'units'. A Join can combine inputs");
  if (!given && !like) refuse("Dense needs 'units': the number of outputs");
  return given ? builder.properties().integer("units") : like.columns();
}

void build_dense(NodeBuilder& builder) {
  const Flow input = builder.differentiable_input(0);
  const int units = count_units(builder);
  const int features = input.value.columns();
  Shape shape = input.value.holds_images() ? Shape{input.value.rows(), features} : input.value.shape();
  shape.back() = units;
  const bool trained = builder.is_in_network();
  const LayerOutput layer = add_layer_output(builder, shape, trained);

  const auto [weights, bias] = add_layer_weights(
      builder, {units, features}, units, {static_cast<double>(features), static_cast<double>(units)}, layer.activation);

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
                    {"like", "sets the number of outputs to this block's number of features, instead of units", true,
                     PortKind::shape}},
          .properties = with_layer_weights(with_activation({
              {.name = "units",
               .type = integer,
               .help = "the number of outputs, required unless like is wired",
               .least = 1},
          })),
          .blocks = {{"output", "the result, [batch, units]"},
                     {"weights", "[units, inputs], absent with share"},
                     {"bias", "[units], absent with share or without use_bias"}},
          .tasks = learning_tasks(),
          .build = build_dense,
          .traits = {.has_trained_weights = true, .independent_rows = true, .makes_nan = MakesNan::never}};
}

}  // namespace ganglion::nodes
