#include "kernels/agents/choose_action.hpp"
#include "nodes/agents/index_output.hpp"
#include "nodes/agents/world_inputs.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/math/expression_builder.hpp"

namespace ganglion::nodes {
namespace {

void build_choose_action(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const BlockRef values = builder.gradientless_input(0);
  if (builder.input(1) && values.columns() == 1)
    builder.refuse_input(1, "it chooses among several actions, and this world's action is a real number");
  ExpressionBuilder formulas(builder);
  formulas.define("first", properties.number("exploration"));
  formulas.define("last", properties.number(properties.has("final_exploration") ? "final_exploration" : "exploration"));
  formulas.define("length", static_cast<float>(properties.integer("decay_steps")));
  if (!properties.has("final_exploration")) builder.warn_unused({"decay_steps"}, "without 'final_exploration'");
  const BlockRef chance = formulas.output("chance", "last + (first - last) * max(1 - step / length, 0)").value;
  const kernels::ChooseAction kernel{
      values,        builder.add_random_key("key"),  builder.own_block("runs"), chance, add_index_output(builder),
      values.rows(), legal_input(builder, 1, values)};
  builder.add_task("forward", Stage::forward, [kernel, values](Commands& commands) {
    kernels::ChooseAction now = kernel;
    if (commands.mode() == Mode::evaluation) now.exploration = BlockRef{};
    commands.launch(now, values);
  });
}

}  // namespace

NodeType choose_action() {
  using enum PropertyType;
  return {.name = "ChooseAction",
          .summary =
              "Chooses epsilon-greedily: the action with the highest value, or sometimes a random one. In evaluation "
              "it never explores.",
          .ports = {{"values", "one for each action"}, legal_port()},
          .properties = {{.name = "exploration",
                          .type = number,
                          .help = "the chance of a random action",
                          .fallback = "0.1",
                          .least = 0,
                          .most = 1},
                         {.name = "final_exploration",
                          .type = number,
                          .help = "the value to which exploration falls linearly",
                          .least = 0,
                          .most = 1},
                         {.name = "decay_steps",
                          .type = integer,
                          .help = "the number of steps over which exploration falls to final_exploration",
                          .fallback = "10000",
                          .least = 1}},
          .blocks = {{"output", "an action's index for each row"},
                     {"chance", "the current probability of a random action"}},
          .tasks = forward_task(),
          .build = build_choose_action,
          .traits = {.stops_gradient = always, .binds_weights = false}};
}

}  // namespace ganglion::nodes
