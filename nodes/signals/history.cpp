#include "kernels/signals/history.hpp"
#include "engine/model/node_builder.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/signals/signal_inputs.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

// A row for each sample, which holds the last `steps` of it.
void build_history(NodeBuilder& builder) {
  const BlockRef input = builder.input(0);
  const int steps = builder.properties().integer("steps");
  const int batch = input.length(0);
  const BlockRef reset = signal_input(builder, 1, batch);
  Shape shape = input.shape();
  if (shape.size() < 3) shape = {batch, 1, input.size() / batch};
  shape[1] *= steps;
  const BlockRef queue = builder.add_block("output", Role::state, shape);
  builder.add_task("forward", Stage::forward,
                   tasks::launch(kernels::Push{input, reset, queue, steps, reset && reset.size() > 1 ? 1 : 0}, batch,
                                 input.size() / batch));
}

}  // namespace

NodeType history() {
  return {
      .name = "History",
      .summary = "The last values of its input, the oldest first, and zeros before the start.",
      .ports = {{"input",
                 "vectors, which become a sequence; or sequences or images, which are stacked along time or channels"},
                {"reset", "forgets the earlier steps; one value, or one for each row", true, PortKind::signal}},
      .properties = {{.name = "steps",
                      .type = PropertyType::integer,
                      .help = "the number of steps that it keeps, including the current one",
                      .required = true,
                      .least = 1}},
      .blocks = {{"output", "the stack"}},
      .tasks = forward_task(),
      .build = build_history};
}

}  // namespace ganglion::nodes
