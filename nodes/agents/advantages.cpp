#include "kernels/agents/rollout.hpp"
#include "nodes/agents/rollout.hpp"
#include "nodes/agents/settings.hpp"
#include "nodes/agents/world_inputs.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/signals/signal_inputs.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

void build_advantages(NodeBuilder& builder) {
  const std::optional<int> steps = rollout_steps(builder.graph(), builder.node().inputs[2]);
  const int rows = builder.input(2).length(0);
  if (!steps || rows <= *steps) builder.refuse_input(2, "'done' must be one of the inputs that a Rollout has kept");
  const kernels::EstimateAdvantages kernel{.value = row_values(builder, 0, rows),
                                           .reward = row_values(builder, 1, rows),
                                           .done = row_values(builder, 2, rows),
                                           .terminal = row_values(builder, 3, rows),
                                           .opponent = rare_signal(builder, 4, rows),
                                           .advantage = builder.add_block("output", Role::output, {rows, 1}),
                                           .discount = add_settings(builder, "discount", {"discount"}),
                                           .lambda = add_settings(builder, "lambda", {"lambda"}),
                                           .steps = *steps,
                                           .copies = rows / (*steps + 1)};
  builder.add_task("forward", Stage::forward, tasks::launch(kernel, 1, kernel.copies));
}

}  // namespace

NodeType advantages() {
  return {.name = "Advantages",
          .summary =
              "Generalised advantage estimation (GAE) over a Rollout. Where a limit cut an episode off, it goes "
              "on from the value of the last observation, and at a true end from 0.",
          .ports = {{"value", "the critic's value for each row of the rollout"},
                    {"reward", "the world's, from the rollout"},
                    {"done", "the world's, from the rollout"},
                    {"terminal", "the world's, from the rollout"},
                    opponent_port()},
          .properties = {discount_setting(),
                         live_setting("lambda", "from 0, for the error of one step, to 1, for the whole return", "0.95",
                                      1)},
          .blocks = {{"output",
                      "the advantage of each row's action, which is 0 in the last step and where done is "
                      "raised; with the value added it is the critic's target"}},
          .tasks = forward_task(),
          .build = build_advantages,
          .traits = {.stops_gradient = always, .binds_weights = false}};
}

}  // namespace ganglion::nodes
