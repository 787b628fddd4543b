#include "kernels/agents/q_learning.hpp"

#include "engine/model/node_builder.hpp"
#include "kernels/layers/embedding.hpp"
#include "nodes/agents/world_inputs.hpp"
#include "nodes/layers/initializers.hpp"
#include "nodes/math/indices.hpp"
#include "nodes/signals/signal_inputs.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

Property share(const char* name, const char* help, const char* fallback) {
  return {.name = name, .type = PropertyType::number, .help = help, .fallback = fallback, .least = 0, .most = 1};
}

Property discount_property() { return share("discount", "the discount factor for future rewards", "0.99"); }

void build_table(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const int copies = builder.input(0).length(0);
  const BlockRef state = row_values(builder, 0, copies);
  const int states = count_indices(builder, "states");
  const int actions = properties.integer("actions");
  if (std::int64_t{states} * actions > largest_exact_index) refuse("a table has at most 16,777,216 entries");
  const BlockRef output = builder.add_block("output", Role::output, {copies, actions});
  const BlockRef table = builder.add_block("weights", Role::weight, {states, actions});
  builder.initialize(table, Initializer::constant(properties.number("initial")));
  const BlockRef lessons = builder.add_block("lessons", Role::scratch, {copies, 3});
  const kernels::TemporalDifference judge{.table = table,
                                          .state = state,
                                          .action = row_values(builder, 1, copies),
                                          .reward = row_values(builder, 2, copies),
                                          .terminal = row_values(builder, 3, copies),
                                          .start = row_values(builder, 4, copies),
                                          .last_state = builder.add_block("last_state", Role::state, {copies, 1}),
                                          .lesson = lessons,
                                          .states = states,
                                          .discount = properties.number("discount"),
                                          .lambda = properties.number("lambda")};
  const kernels::UpdateTable learn{.lessons = lessons,
                                   .traces = builder.add_block("traces", Role::state, {copies, states, actions}),
                                   .table = table,
                                   .entries = table.size(),
                                   .copies = copies,
                                   .rate = properties.number("rate")};
  builder.add_task("update", Stage::forward, tasks::unless_evaluating(tasks::launch(judge, copies, actions)));
  builder.add_task("update", Stage::forward, [learn, in_network = builder.is_in_network()](Commands& commands) {
    if (commands.mode() == Mode::evaluation) return;
    // While its network rests, only the traces go on.
    kernels::UpdateTable now = learn;
    if (in_network && commands.mode() != Mode::learning) now.rate = 0;
    commands.launch(now, 1, learn.entries);
  });
  builder.add_task("forward", Stage::forward, tasks::launch(kernels::LookUp{state, table, output, states}, output));
}

void build_target(NodeBuilder& builder) {
  const BlockRef values = builder.gradientless_input(0);
  const BlockRef chooser = builder.input(4) ? builder.gradientless_input(4) : values;
  if (chooser.shape() != values.shape()) {
    builder.refuse_input(4, fmt::format("'chooser' has the shape {}, and 'next_values' {}", shape_text(chooser.shape()),
                                        shape_text(values.shape())));
  }
  const int rows = values.rows();
  const kernels::QTarget kernel{.next_values = values,
                                .chooser = chooser,
                                .action = row_values(builder, 1, rows),
                                .reward = row_values(builder, 2, rows),
                                .terminal = row_values(builder, 3, rows),
                                .target = builder.add_block("output", Role::output, values.shape()),
                                .discount = builder.properties().number("discount"),
                                .legal = legal_input(builder, 5, values),
                                .opponent = rare_signal(builder, 6, rows)};
  builder.add_task("forward", Stage::forward, tasks::launch(kernel, values));
}

}  // namespace

NodeType q_table() {
  using enum PropertyType;
  return {.name = "QTable",
          .summary =
              "Learns a value for each state and action by Watkins's Q(lambda), with replacing traces. The copies of a "
              "world share the table, "
              "and their changes are averaged.",
          .ports = {{"state", "an index for each copy"},
                    {"action", "the action that led to the current state"},
                    {"reward", "the reward for that action"},
                    {"terminal", "raised if the state is terminal"},
                    {"start", "raised at the start of an episode, when no action led to the current state"}},
          .properties =
              {{.name = "actions", .type = integer, .help = "the number of actions", .required = true, .least = 1},
               {.name = "states",
                .type = integer,
                .help = "the number of states; by default as many as the source of state can give",
                .least = 1,
                .most = largest_exact_index},
               share("rate", "the learning rate", "0.1"),
               discount_property(),
               share("lambda", "the decay of the eligibility traces; 0 is plain Q-learning", "0.9"),
               {.name = "initial",
                .type = number,
                .help = "the initial value of every entry; a high value encourages exploration",
                .fallback = "0"}},
          .blocks = {{"output", "the values of the current state, [copies, actions]"},
                     {"weights", "the table, [states, actions]"}},
          .tasks = {{"update", "learns from the last step"}, {"forward", "looks up the values"}},
          .build = build_table,
          .traits = {.binds_weights = false}};
}

NodeType q_target() {
  return {
      .name = "QTarget",
      .summary =
          "The target of Q-learning for a Loss: the reward plus the discounted best next value for the action "
          "taken, and NaN for the others.",
      .ports = {{"next_values",
                 "the action values of the next observation, usually from a target network of layers with follow"},
                {"action", "an index for each row"},
                {"reward", "one for each row"},
                {"terminal", "raised where the next observation is of a terminal state"},
                {"chooser", "a second set of next values that selects the best action, for double Q-learning", true},
                {"legal", "for each action, whether it is allowed after the next observation; by default all are",
                 true},
                opponent_port()},
      .properties = {discount_property()},
      .blocks = {{"output", "[batch, actions]"}},
      .tasks = {{"forward", "computes the output"}},
      .build = build_target,
      .traits = {.stops_gradient = always, .makes_nan = MakesNan::never_a_whole_row, .binds_weights = false}};
}

}  // namespace ganglion::nodes
