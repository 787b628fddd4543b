// Nodes that pick an index for each row.
#include "kernels/agents/choices.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/math/formula.hpp"
#include "nodes/registry.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

BlockRef add_choice(NodeBuilder& builder) {
  const BlockRef scores = builder.input(0);
  if (scores.columns() > largest_exact_index) refuse("it can choose among at most 16,777,216 values");
  Shape shape = scores.rank() == 3 ? scores.shape() : Shape{scores.rows(), 1};
  shape.back() = 1;
  BlockRef output = builder.add_block("output", Role::output, shape);
  builder.edit(output).range = ValueRange{0, static_cast<float>(scores.columns() - 1), true};
  builder.built().stops_gradient = true;
  return output;
}

void build_sample(NodeBuilder& builder) {
  const BlockRef scores = builder.gradientless_input(0);
  const BlockRef runs = builder.add_counter("runs");
  const BlockRef perturbed = builder.add_block("perturbed", Role::scratch, scores.shape());
  builder.add_task("forward", Stage::forward,
                   tasks::launch(kernels::PerturbScores{scores, builder.add_random_key("key"), runs, perturbed,
                                                        scores.columns(), builder.properties().integer("from"),
                                                        builder.properties().number("temperature")},
                                 scores));
  builder.add_task("forward", Stage::forward,
                   tasks::launch(kernels::Summarize{perturbed, add_choice(builder), kernels::Summary::argmax}, scores));
  builder.add_task("forward", Stage::forward, tasks::count_run(runs));
}

void build_choose_action(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const BlockRef values = builder.gradientless_input(0);
  ExpressionBuilder calculator(builder);
  calculator.define("first", properties.number("exploration"));
  calculator.define("last",
                    properties.number(properties.has("final_exploration") ? "final_exploration" : "exploration"));
  calculator.define("length", static_cast<float>(properties.integer("decay_steps")));
  if (!properties.has("final_exploration")) builder.warn_unused({"decay_steps"}, "without 'final_exploration'");
  const BlockRef chance = calculator.output("chance", "last + (first - last) * max(1 - step / length, 0)").value;
  const kernels::ChooseAction kernel{values, builder.add_random_key("key"), builder.own_block("runs"),
                                     chance, add_choice(builder),           values.rows()};
  builder.add_task("forward", Stage::forward, [kernel, values](Commands& commands) {
    kernels::ChooseAction now = kernel;
    if (commands.mode() == Mode::evaluation) now.exploration = BlockRef{};
    commands.launch(now, values);
  });
}

}  // namespace

NodeType sample() {
  return {.name = "Sample",
          .summary = "Draws an index from the distribution that each row describes.",
          .ports = {{"input", "a score for each index"}},
          .properties = {{.name = "from",
                          .type = PropertyType::choice,
                          .help = "what the scores are; probabilities need not add up to 1",
                          .fallback = "logits",
                          .choices = {"logits", "probabilities"}},
                         {.name = "temperature",
                          .type = PropertyType::number,
                          .help = "divides the logits; 0 takes the largest",
                          .fallback = "1",
                          .least = 0}},
          .blocks = {{"output", "an index for each row"}},
          .tasks = forward_task(),
          .build = build_sample};
}

NodeType choose_action() {
  using enum PropertyType;
  return {.name = "ChooseAction",
          .summary = "Takes the action with the highest value, or by chance any. In evaluation it never explores.",
          .ports = {{"values", "one for each action"}},
          .properties = {{.name = "exploration",
                          .type = number,
                          .help = "the chance of a random action",
                          .fallback = "0.1",
                          .least = 0,
                          .most = 1},
                         {.name = "final_exploration",
                          .type = number,
                          .help = "to which the chance falls in a line",
                          .least = 0,
                          .most = 1},
                         {.name = "decay_steps",
                          .type = integer,
                          .help = "the length of that fall",
                          .fallback = "10000",
                          .least = 1}},
          .blocks = {{"output", "an action's index for each row"}, {"chance", "of a random action, now"}},
          .tasks = forward_task(),
          .build = build_choose_action};
}

}  // namespace ganglion::nodes
