// Nodes that follow a signal through time. No gradient passes them.
#include <array>

#include "kernels/signals/history.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/math/formula.hpp"
#include "nodes/registry.hpp"
#include "nodes/signals/signals.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

void build_edge(NodeBuilder& builder) {
  ExpressionBuilder calculator(builder);
  calculator.define("input", builder.input(0));
  calculator.define_state("last", builder.input(0).shape());
  calculator.output(
      "output",
      std::array{"input and not last", "last and not input", "(input > 0.5) != (last > 0.5)", "input != last"}.at(
          builder.properties().integer("kind")));
  calculator.keep("last", "input");
}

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
                {"reset", "forgets the earlier steps; one value, or one for each row", true}},
      .properties = {{.name = "steps",
                      .type = PropertyType::integer,
                      .help = "how many it keeps, this one included",
                      .required = true,
                      .least = 1}},
      .blocks = {{"output", "the stack"}},
      .tasks = forward_task(),
      .build = build_history};
}

NodeType edge() {
  return {.name = "Edge",
          .summary = "Is raised where a signal has just changed. Before the start the signal counts as 0.",
          .ports = {{"input", "any shape"}},
          .properties = {{.name = "kind",
                          .type = PropertyType::choice,
                          .help = "the first three look at 0.5, and change at any difference",
                          .fallback = "rising",
                          .choices = {"rising", "falling", "either", "change"}}},
          .blocks = {{"output", "1 or 0, in the input's shape"}},
          .tasks = forward_task(),
          .build = build_edge};
}

}  // namespace ganglion::nodes
