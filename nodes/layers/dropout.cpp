#include "engine/model/node_builder.hpp"
#include "kernels/core/basic.hpp"
#include "nodes/layers/layer.hpp"
#include "tasks/data/random.hpp"
#include "tasks/launch.hpp"
#include "tasks/math/join.hpp"

namespace ganglion::nodes {
namespace {

void build_dropout(NodeBuilder& builder) {
  const Flow input = builder.differentiable_input(0);
  const Flow output = builder.add_flow("output", Role::output, input.value.shape(), static_cast<bool>(input.delta));
  const BlockRef mask = builder.add_block("mask", Role::scratch, input.value.shape());
  const tasks::RandomStream stream{builder.add_random_key("key"), builder.add_counter("runs"),
                                   builder.noise_offset(mask)};
  // As a type's constant it is often 0. A window's checkpoints hold the mask all the same.
  if (builder.properties().number("rate") == 0 && !builder.learns_through_time()) {
    builder.add_task("forward", Stage::forward, [=](Commands& commands) {
      commands.copy(input.value, output.value, mask.rows(), mask.columns());
    });
    if (input.delta)
      builder.add_task("backward", Stage::backward,
                       tasks::launch(kernels::AddProduct{.a = output.delta, .result = input.delta}, mask));
    return;
  }
  builder.add_task("forward", Stage::forward,
                   tasks::DropoutForward{stream, input.value, mask, output.value, builder.properties().number("rate")});
  builder.add_task("backward", Stage::backward,
                   tasks::CombineBackward{kernels::Operation::multiply, input, {mask, {}}, output.delta});
}

}  // namespace

NodeType dropout() {
  return {.name = "Dropout",
          .summary =
              "While its network learns, zeroes values at random and scales up the rest. Otherwise it changes nothing.",
          .ports = {{"input", "any shape"}},
          .properties = {{.name = "rate",
                          .type = PropertyType::number,
                          .help = "the probability that a value is set to zero",
                          .fallback = "0.5",
                          .least = 0,
                          .most = 1,
                          .excludes_most = true}},
          .blocks = {{"output", "the result, in the input's shape"}},
          .tasks = passing_tasks(),
          .build = build_dropout,
          .traits = {.independent_rows = true,
                     .is_identity_in_inference = true,
                     .values = ValueFlow::moved,
                     .makes_nan = MakesNan::never}};
}

}  // namespace ganglion::nodes
