#include "kernels/signals/pid.hpp"

#include <cmath>

#include "engine/model/node_builder.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/signals/long_sums.hpp"
#include "nodes/signals/signal_inputs.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

void build_pid(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const BlockRef error = builder.input(0);
  const int batch = error.length(0);
  const BlockRef reset = signal_input(builder, 1, batch);
  const LongSum accumulated = add_long_sum(builder, "accumulated", error.shape());
  const BlockRef runs = builder.add_counter("runs");
  const kernels::Pid kernel{.error = error,
                            .reset = reset,
                            .runs = runs,
                            .last = builder.add_block("last", Role::state, error.shape()),
                            .accumulated = accumulated.rounded,
                            .accumulated_residual = accumulated.residual,
                            .output = builder.add_block("output", Role::output, error.shape()),
                            .reset_stride = reset && reset.size() > 1 ? 1 : 0,
                            .proportional = properties.number("proportional"),
                            .integral = properties.number("integral"),
                            .derivative = properties.number("derivative"),
                            .interval = properties.number("interval"),
                            .limit = properties.has("limit") ? properties.number("limit") : INFINITY};
  builder.add_task("forward", Stage::forward, tasks::launch(kernel, batch, error.size() / batch));
  builder.add_task("forward", Stage::forward, tasks::count_run(runs));
}

Property gain(const char* name, const char* help, const char* fallback) {
  return {.name = name, .type = PropertyType::number, .help = help, .fallback = fallback};
}

}  // namespace

NodeType pid() {
  return {.name = "PID",
          .summary = "A proportional-integral-derivative controller for each value.",
          .ports = {{"error", "the setpoint minus the measured value"},
                    {"reset", "forgets the past; one value, or one for each row", true, PortKind::signal}},
          .properties = {gain("proportional", "the gain of the error", "1"),
                         gain("integral", "the gain of its integral", "0"),
                         gain("derivative", "the gain of its rate of change, which is 0 at the first step", "0"),
                         {.name = "interval",
                          .type = PropertyType::number,
                          .help = "the duration of one step, for the integral and the derivative",
                          .fallback = "1",
                          .least = 0,
                          .excludes_least = true},
                         {.name = "limit",
                          .type = PropertyType::number,
                          .help = "the largest magnitude of the output, and of its integral term",
                          .least = 0}},
          .blocks = {{"output", "the control, in the error's shape"}},
          .tasks = forward_task(),
          .build = build_pid};
}

}  // namespace ganglion::nodes
