#include "kernels/agents/replay.hpp"

#include "engine/model/node_builder.hpp"
#include "nodes/agents/world_inputs.hpp"
#include "nodes/signals/signal_inputs.hpp"
#include "nodes/worlds/world_interface.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

// A few copies each count those before them sooner than a GPU could start another phase.
BlockRef add_places(NodeBuilder& builder, const BlockRef& start) {
  constexpr int few_copies = 64;
  if (start.size() <= few_copies) return {};
  constexpr int parts = kernels::block_threads;
  BlockRef ahead = builder.add_block("ahead", Role::scratch, {start.size(), 1}, ElementType::i32);
  const kernels::PlaceTransitions place{
      start, builder.add_block("before_part", Role::scratch, {parts}, ElementType::i32), ahead, parts};
  builder.add_task("store", Stage::forward, tasks::unless_evaluating(tasks::launch(place, 1, start.size())));
  return ahead;
}

// What is to be stored of an optional input. One that never changes is passed on as a constant instead.
BlockRef changing_input(NodeBuilder& builder, int port) {
  BlockRef input = builder.input(port);
  if (!input) return {};
  const std::string& name = builder.node().type->ports[port].name;
  if (const int copies = builder.input(0).length(0); input.length(0) != copies)
    builder.refuse_input(port, fmt::format("'{}' has {} rows, and the observation {}", name, input.length(0), copies));
  const std::optional<float> value = fixed_value(builder.model(), input.id());
  if (value)
    add_fixed_block(builder, name, {builder.properties().integer("batch"), input.size() / input.length(0)}, *value);
  return value ? BlockRef{} : input;
}

void build_replay(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const BlockRef observation = builder.input(0);
  const BlockRef action = builder.input(1);
  const int copies = observation.length(0);
  const int capacity = properties.integer("capacity");
  if (action.length(0) != copies)
    builder.refuse_input(1, fmt::format("the action has {} rows, and the observation {}", action.length(0), copies));
  if (capacity < copies)
    builder.refuse_property("capacity", fmt::format("'capacity' must hold one step of all {} copies", copies));
  const int size = observation.size() / copies;
  const int action_size = action.size() / copies;
  row_values(builder, 6, copies);
  const BlockRef legal = changing_input(builder, 5);
  const BlockRef opponent = changing_input(builder, 6);
  const int legal_size = legal ? legal.size() / copies : 0;
  const BlockRef ring =
      builder.add_block("transitions", Role::state,
                        {capacity, std::int64_t{2} * size + action_size + 2 + legal_size + (opponent ? 1 : 0)});
  const BlockRef stored = builder.add_counter("stored");
  const BlockRef stored_before = builder.add_block("stored_before", Role::scratch, {1}, ElementType::i64);
  const BlockRef start = row_values(builder, 4, copies);
  const kernels::StoreTransitions store{
      .observation = observation,
      .action = action,
      .reward = row_values(builder, 2, copies),
      .terminal = row_values(builder, 3, copies),
      .start = start,
      .ahead = add_places(builder, start),
      .stored = stored_before,
      .last_observation = builder.add_block("last_observation", Role::state, observation.shape()),
      .ring = ring,
      .action_width = action_size,
      .capacity = capacity,
      .legal = legal,
      .opponent = opponent,
      .legal_width = legal_size,
      .width = ring.length(1)};
  if (const std::optional<std::int64_t> steps = builder.graph().steps;
      steps > 0 && properties.was_given("warmup") &&
      *steps * builder.runs_of_a_step() * copies < properties.integer("warmup"))
    builder.warn_property("warmup",
                          "the project's 'steps' bring fewer transitions than 'warmup', so it is never ready");
  const kernels::CountTransitions count{start, stored, builder.add_block("ready", Role::output, {1, 1}),
                                        properties.integer("warmup")};
  builder.add_task("store", Stage::forward,
                   tasks::unless_evaluating(tasks::launch(kernels::NoteStored{stored, stored_before}, 1, 1)));
  builder.add_task("store", Stage::forward, tasks::unless_evaluating(tasks::launch(store, copies, size)));
  builder.add_task("store", Stage::forward, tasks::unless_evaluating(tasks::launch(count, 1, copies)));

  const BlockRef key = builder.add_random_key("key");
  const BlockRef runs = builder.add_counter("runs");
  const int batch = properties.integer("batch");
  int first = 0;
  for (auto [name, shape] : {std::pair{"observation", observation.shape()},
                             {"next_observation", observation.shape()},
                             {"action", action.shape()},
                             {"reward", Shape{1, 1}},
                             {"terminal", Shape{1, 1}},
                             {"legal", legal.shape()},
                             {"opponent", opponent.shape()}}) {
    if (shape.empty()) continue;
    shape[0] = batch;
    const BlockRef output = builder.add_block(name, Role::output, shape);
    builder.add_task(
        "recall", Stage::forward,
        tasks::launch(kernels::SampleTransitions{ring, stored, key, runs, output, first, ring.length(1), capacity},
                      batch, output.size() / batch));
    first += output.size() / batch;
  }
  builder.add_task("recall", Stage::forward, tasks::count_run(runs));
}

}  // namespace

NodeType replay() {
  using enum PropertyType;
  return {.name = "Replay",
          .summary =
              "Keeps the latest transitions of a world on the device, and gives a random batch of them at every step.",
          .ports = {{"observation", "a row for each copy of the world"},
                    {"action", "the action that led to the current state"},
                    {"reward", "the reward for that action"},
                    {"terminal", "raised if the observation is of a terminal state"},
                    {"start", "raised at the start of an episode, when no action led to the current state"},
                    {"legal", "for each action, whether it is allowed after the observation", true},
                    {"opponent", "raised if the observation is the other player's", true}},
          .properties = {{.name = "capacity",
                          .type = integer,
                          .help = "the number of transitions that it stores",
                          .fallback = "100000",
                          .least = 1},
                         {.name = "batch",
                          .type = integer,
                          .help = "the number of transitions in each batch",
                          .fallback = "64",
                          .least = 1},
                         {.name = "warmup",
                          .type = integer,
                          .help = "the number of transitions that it stores before ready is raised",
                          .fallback = "1000",
                          .least = 1}},
          .blocks = {{"observation", "the observation before the action"},
                     {"action", "what was done"},
                     {"reward", "what it earned"},
                     {"next_observation", "the observation after the action"},
                     {"terminal", "whether next_observation is of a terminal state"},
                     {"ready", "raised once warmup transitions are stored; wire it to a network's learn"},
                     {"legal", "of next_observation, if that port is wired"},
                     {"opponent", "of next_observation, if that port is wired"}},
          .tasks = {{"store", "takes in this step's transitions"}, {"recall", "draws the batch"}},
          .build = build_replay,
          .traits = {.is_source = true, .binds_weights = false}};
}

}  // namespace ganglion::nodes
