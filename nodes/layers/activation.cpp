#include "engine/model/node_builder.hpp"
#include "nodes/layers/layer.hpp"

namespace ganglion::nodes {
namespace {

void build_activation(NodeBuilder& builder) {
  const tasks::Activation activation = read_activation(builder);
  const Flow input = builder.differentiable_input(0);
  const Flow output = builder.add_flow("output", Role::output, input.value.shape(), static_cast<bool>(input.delta));
  builder.add_task("forward", Stage::forward, tasks::ActivationForward{activation, input.value, output.value});
  builder.add_task("backward", Stage::backward, tasks::ActivationBackward{activation, input, output});
}

}  // namespace

NodeType activation() {
  return {.name = "Activation",
          .summary = "Applies an activation function.",
          .ports = {{"input", "any shape"}},
          .properties = with_activation({}),
          .blocks = {{"output", "the result, in the input's shape"}},
          .tasks = passing_tasks(),
          .build = build_activation,
          .traits = {.independent_rows = true, .makes_nan = MakesNan::never}};
}

}  // namespace ganglion::nodes
