// Nodes that follow a signal through time. No gradient passes them.
#include <array>

#include "kernels/remember.hpp"
#include "nodes/formula.hpp"
#include "nodes/layer.hpp"
#include "nodes/registry.hpp"
#include "nodes/signals.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

Calculator calculator_of_input(NodeBuilder& builder) {
  Calculator calculator(builder);
  calculator.define("input", builder.input(0));
  calculator.define_state("last", builder.input(0).shape());
  return calculator;
}

void build_running_average(NodeBuilder& builder) {
  Calculator calculator = calculator_of_input(builder);
  calculator.define("rate", builder.properties().number("rate"));
  calculator.output("output", "last + max(rate, 1 / (step + 1)) * (input - last)");
  calculator.keep("last", "output");
}

void build_edge(NodeBuilder& builder) {
  Calculator calculator = calculator_of_input(builder);
  calculator.output(
      "output",
      std::array{"input and not last", "last and not input", "(input > 0.5) != (last > 0.5)", "input != last"}.at(
          builder.properties().integer("kind")));
  calculator.keep("last", "input");
}

void build_pid(NodeBuilder& builder) {
  const BlockRef error = builder.input(0);
  const BlockRef reset = signal_input(builder, 1, error.length(0));
  Calculator calculator = calculator_of_input(builder);
  for (const char* name : {"proportional", "integral", "derivative", "interval"})
    calculator.define(name, builder.properties().number(name));
  calculator.define("limit", builder.properties().has("limit") ? builder.properties().number("limit") : INFINITY);
  calculator.define("reset", reset ? along_rows(reset, error) : BlockRef{});
  calculator.define_state("accumulated", error.shape());
  calculator.let("fresh", "reset or step == 0");
  calculator.let("sum", "clamp(where(fresh, 0, accumulated) + integral * input * interval, -limit, limit)");
  calculator.output(
      "output",
      "clamp(proportional * input + sum + derivative * where(fresh, 0, input - last) / interval, -limit, limit)");
  calculator.keep("accumulated", "sum");
  calculator.keep("last", "input");
}

// A row for each sample, which holds the last `steps` of it.
BlockRef add_queue(NodeBuilder& builder, const std::string& name, const BlockRef& reset) {
  const BlockRef input = builder.input(0);
  const int steps = builder.properties().integer("steps");
  const int batch = input.length(0);
  Shape shape = input.shape();
  if (shape.size() < 3) shape = {batch, 1, input.size() / batch};
  shape[1] *= steps;
  BlockRef queue = builder.add_block(name, Role::state, shape);
  builder.add_task("forward", Stage::forward,
                   tasks::launch(kernels::Push{input, reset, queue, steps, reset && reset.size() > 1 ? 1 : 0}, batch,
                                 input.size() / batch));
  return queue;
}

void build_window_average(NodeBuilder& builder) {
  const BlockRef queue = add_queue(builder, "queue", {});
  const BlockRef output = builder.add_block("output", Role::output, builder.input(0).shape());
  const BlockRef runs = Calculator(builder).let("runs", "step").value;
  builder.add_task("forward", Stage::forward,
                   tasks::launch(kernels::AverageQueue{queue, runs, output, builder.properties().integer("steps")},
                                 output.length(0), output.size() / output.length(0)));
}

void build_episode_average(NodeBuilder& builder) {
  const int copies = builder.input(0).size();
  const int length = builder.properties().integer("episodes");
  const kernels::AverageEpisodes kernel{.value = builder.input(0),
                                        .done = row_values(builder, 1, copies),
                                        .totals = builder.add_block("totals", Role::state, {copies, 1}),
                                        .finished = builder.add_block("finished", Role::state, {length}),
                                        .episodes = builder.add_counter("count"),
                                        .average = builder.add_block("output", Role::output, {1, 1}),
                                        .length = length};
  builder.add_task("forward", Stage::forward, tasks::launch(kernel, 1, copies));
}

Property steps_property() {
  return {.name = "steps",
          .type = PropertyType::integer,
          .help = "how many it keeps, this one included",
          .required = true,
          .least = 1};
}

Property gain(const char* name, const char* help, const char* fallback) {
  return {.name = name, .type = PropertyType::number, .help = help, .fallback = fallback};
}

}  // namespace

NodeType running_average() {
  return {.name = "RunningAverage",
          .summary = "Smooths each value over time. It starts as the plain mean, so it has no bias towards zero.",
          .ports = {{"input", "any shape"}},
          .properties = {{.name = "rate",
                          .type = PropertyType::number,
                          .help = "the share of each new value; 0 gives the mean of all",
                          .fallback = "0.01",
                          .least = 0,
                          .most = 1}},
          .blocks = {{"output", "in the input's shape"}},
          .tasks = forward_task(),
          .build = build_running_average};
}

NodeType window_average() {
  return {.name = "WindowAverage",
          .summary = "The mean of each value over the last steps, or over those that there have been.",
          .ports = {{"input", "any shape"}},
          .properties = {steps_property()},
          .blocks = {{"output", "in the input's shape"}},
          .tasks = forward_task(),
          .build = build_window_average};
}

NodeType episode_average() {
  return {
      .name = "EpisodeAverage",
      .summary = "Adds up a value over each episode, and gives the mean of the last episodes of all copies of a world.",
      .ports = {{"input", "one value for each copy, such as the reward"}, {"done", "raised at an episode's last step"}},
      .properties = {{.name = "episodes",
                      .type = PropertyType::integer,
                      .help = "how many it keeps",
                      .fallback = "100",
                      .least = 1}},
      .blocks = {{"output", "the mean, or 0 before the first episode ends"},
                 {"count", "the number of finished episodes"}},
      .tasks = forward_task(),
      .build = build_episode_average};
}

NodeType history() {
  return {
      .name = "History",
      .summary = "The last values of its input, the oldest first, and zeros before the start.",
      .ports = {{"input",
                 "vectors, which become a sequence; or sequences or images, which are stacked along time or channels"},
                {"reset", "forgets the earlier steps; one value, or one for each row", true}},
      .properties = {steps_property()},
      .blocks = {{"output", "the stack"}},
      .tasks = forward_task(),
      .build = [](NodeBuilder& builder) {
        add_queue(builder, "output", signal_input(builder, 1, builder.input(0).length(0)));
      }};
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

NodeType pid() {
  return {.name = "PID",
          .summary = "A proportional-integral-derivative controller for each value.",
          .ports = {{"error", "the wanted value less the measured one"},
                    {"reset", "forgets the past; one value, or one for each row", true}},
          .properties = {gain("proportional", "the gain of the error", "1"),
                         gain("integral", "the gain of its integral", "0"),
                         gain("derivative", "the gain of its rate of change, which is 0 at the first step", "0"),
                         {.name = "interval",
                          .type = PropertyType::number,
                          .help = "the time of a step",
                          .fallback = "1",
                          .least = 0,
                          .excludes_least = true},
                         {.name = "limit",
                          .type = PropertyType::number,
                          .help = "bounds the output, and the integral's part in it",
                          .least = 0}},
          .blocks = {{"output", "the control, in the error's shape"}},
          .tasks = forward_task(),
          .build = build_pid};
}

}  // namespace ganglion::nodes
