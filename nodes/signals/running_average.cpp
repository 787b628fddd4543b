#include "kernels/signals/running_average.hpp"
#include "engine/model/node_builder.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/signals/long_sums.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

void build_running_average(NodeBuilder& builder) {
  const BlockRef input = builder.input(0);
  const LongSum last = add_long_sum(builder, "last", input.shape());
  const BlockRef runs = builder.add_counter("runs");
  const kernels::RunningAverage kernel{.input = input,
                                       .runs = runs,
                                       .last = last.rounded,
                                       .last_residual = last.residual,
                                       .output = builder.add_block("output", Role::output, input.shape()),
                                       .rate = builder.properties().number("rate")};
  builder.add_task("forward", Stage::forward, tasks::launch(kernel, input));
  builder.add_task("forward", Stage::forward, tasks::count_run(runs));
}

}  // namespace

NodeType running_average() {
  return {
      .name = "RunningAverage",
      .summary =
          "The exponential moving average of each value. It starts as the plain mean, so it has no bias towards zero.",
      .ports = {{"input", "any shape"}},
      .properties = {{.name = "rate",
                      .type = PropertyType::number,
                      .help = "the weight of each new value; 0 gives the plain mean of all values so far",
                      .fallback = "0.01",
                      .least = 0,
                      .most = 1}},
      .blocks = {{"output", "in the input's shape"}},
      .tasks = forward_task(),
      .build = build_running_average};
}

}  // namespace ganglion::nodes
