#include "nodes/layers/layer.hpp"

namespace ganglion::nodes {

std::vector<Property> with_activation(std::vector<Property> properties) {
  // The elementwise ones in the order of kernels::ActivationKind, then the forms that span a row.
  properties.push_back(
      {.name = "activation",
       .type = PropertyType::choice,
       .help = "the function applied last; softmax and log_softmax span the last axis",
       .fallback = "identity",
       .choices = {"identity", "sigmoid", "tanh", "relu", "leaky_relu", "elu", "gelu", "silu", "softplus", "gaussian",
                   "lecun_tanh", "rational_sigmoid", "softmax", "log_softmax"}});
  properties.push_back({.name = "slope",
                        .type = PropertyType::number,
                        .help = "the slope of leaky_relu below zero",
                        .fallback = "0.1",
                        .least = 0});
  return properties;
}

tasks::Activation read_activation(NodeBuilder& builder) {
  constexpr int elementwise_kinds = static_cast<int>(kernels::ActivationKind::count);
  const int choice = builder.properties().integer("activation");
  tasks::Activation activation{.slope = builder.properties().number("slope")};
  if (choice < elementwise_kinds) {
    activation.kind = static_cast<kernels::ActivationKind>(choice);
  } else {
    activation.form =
        choice == elementwise_kinds ? tasks::Activation::Form::softmax : tasks::Activation::Form::log_softmax;
  }
  builder.built().results.last_function = find_named(builder.node().type->properties, "activation")->choices[choice];
  if (activation.kind != kernels::ActivationKind::leaky_relu) builder.warn_unused({"slope"}, "without leaky_relu");
  return activation;
}

LayerOutput add_layer_output(NodeBuilder& builder, const Shape& shape, bool with_delta) {
  LayerOutput layer{read_activation(builder), {}, builder.add_flow("output", Role::output, shape, with_delta)};
  layer.sum = layer.activation.is_identity() ? layer.output : builder.add_flow("sum", Role::scratch, shape, with_delta);
  return layer;
}

void LayerOutput::add_tasks(NodeBuilder& builder) const {
  if (activation.is_identity()) return;
  builder.add_task("forward", Stage::forward, tasks::ActivationForward{activation, sum.value, output.value});
  builder.add_task("backward", Stage::backward, tasks::ActivationBackward{activation, sum, output});
}

std::vector<Described> forward_task() { return {passing_tasks().front()}; }

std::vector<Described> passing_tasks() {
  return {{"forward", "computes the output"}, {"backward", "passes the gradient back"}};
}

std::vector<Described> learning_tasks() {
  return {{"forward", "computes the output"},
          {"backward", "finds the gradient of the weights and passes the gradient back"},
          {"update", "changes the weights; switch it off to freeze the layer"}};
}

}  // namespace ganglion::nodes
