#include <sstream>

#include "engine/model/node_builder.hpp"
#include "kernels/worlds/classic_control.hpp"
#include "kernels/worlds/games.hpp"
#include "nodes/signals/signal_inputs.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

struct WorldLayout {
  int observation_size;
  kernels::Grid picture;
  int actions;  // 0 if the action is a real number
  bool observes_picture = false;
};

BlockRef first_state(NodeBuilder& builder, int size) {
  if (!builder.properties().has("initial_state")) return {};
  const Array& given = builder.properties().values("initial_state");
  if (element_count(given.shape) != size) {
    builder.refuse_property("initial_state",
                            fmt::format("'initial_state' needs {} values, not {}", size, element_count(given.shape)));
  }
  return builder.add_constant("first_state", given);
}

template <class Rules>
void add_world(NodeBuilder& builder, const Rules& rules, WorldLayout layout, const BlockRef& map = BlockRef()) {
  const int copies = builder.input(0).length(0);
  if (const auto range = builder.block(builder.input(0)).range;
      range && layout.actions > 0 && !range->holds_indices(layout.actions)) {
    builder.refuse_input(0, fmt::format("an action is a whole number from 0 to {}, but the input's values {}",
                                        layout.actions - 1, range->text()));
  }
  const auto add = [&](const char* name, int width) { return builder.add_block(name, Role::output, {copies, width}); };
  const BlockRef state = builder.add_block("state", Role::state, {copies, Rules::state_size});
  const BlockRef runs = builder.add_counter("runs");
  const kernels::StepWorld<Rules> step{
      .action = row_values(builder, 0, copies),
      .map = map,
      .first_state = first_state(builder, Rules::state_size),
      .key = builder.add_random_key("key"),
      .runs = runs,
      .state = state,
      .age = builder.add_block("age", Role::state, {copies, 1}, ElementType::i64),
      .observation = add(layout.observes_picture ? "features" : "observation", layout.observation_size),
      .reward = add("reward", 1),
      .done = add("done", 1),
      .terminal = add("terminal", 1),
      .start = add("start", 1),
      .rules = rules,
      .limit = builder.properties().integer("limit")};
  builder.add_task("move", Stage::forward, tasks::launch(step, copies, Rules::state_size));
  builder.add_task("move", Stage::forward, tasks::count_run(runs));
  for (const char* name : {"picture", "observation"}) {
    const BlockRef picture =
        builder.add_block(name, Role::output, {copies, 1, layout.picture.height, layout.picture.width});
    builder.edit(picture).is_picture = true;
    builder.edit(picture).on_demand = !builder.may_be_skipped();  // a checkpoint must hold what an If keeps
    builder.add_task("draw", Stage::forward,
                     tasks::launch(kernels::DrawWorld<Rules>{state, map, picture, rules, layout.picture}, picture));
    if (!layout.observes_picture) break;
  }
}

void build_grid(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  kernels::Maze maze{
      {0, 0}, -1, properties.number("step_reward"), properties.number("goal_reward"), properties.number("pit_reward")};
  std::vector<float> grounds;
  std::istringstream lines(properties.text("map"));
  for (std::string line; lines >> line; ++maze.cells.height) {
    if (maze.cells.height > 0 && std::ssize(line) != maze.cells.width) {
      builder.refuse_property("map", fmt::format("row {} of the map has {} cells, and the first has {}",
                                                 maze.cells.height + 1, line.size(), maze.cells.width));
    }
    maze.cells.width = static_cast<int>(line.size());
    for (const char cell : line) {
      const std::size_t ground = std::string_view(".#GX").find(cell == 'S' ? '.' : cell);
      if (ground == std::string_view::npos || (cell == 'S' && maze.first_cell >= 0)) {
        builder.refuse_property("map",
                                fmt::format("row {} of the map holds '{}'; a map has '.', '#', 'G', 'X' and one 'S'",
                                            maze.cells.height + 1, cell));
      }
      if (cell == 'S') maze.first_cell = static_cast<int>(grounds.size());
      grounds.push_back(static_cast<float>(ground));
    }
  }
  if (maze.first_cell < 0) builder.refuse_property("map", "the map has no start, 'S'");
  if (grounds.size() > largest_exact_index) builder.refuse_property("map", "a map has at most 16,777,216 cells");
  add_world(builder, maze, {1, maze.cells, 4},
            builder.add_constant("grounds", Array::of_floats({maze.cells.height, maze.cells.width}, grounds)));
  builder.edit(builder.own_block("observation")).range = ValueRange{0, static_cast<float>(grounds.size() - 1), true};
}

Property number(const char* name, const char* help, const char* fallback) {
  return {.name = name, .type = PropertyType::number, .help = help, .fallback = fallback};
}

Property state_property(const char* help) {
  return {.name = "initial_state",
          .type = PropertyType::values,
          .help = std::string("the state at the start of each episode, instead of a random one: ") + help};
}

struct WorldHelp {
  const char* action;
  const char* observation;
  const char* limit;
};

NodeType world(NodeType type, WorldHelp help) {
  type.ports = {{"action", std::string("[copies, 1], usually through a Delay: ") + help.action}};
  type.properties.push_back({.name = "limit",
                             .type = PropertyType::integer,
                             .help = "the number of actions after which an episode is cut off",
                             .fallback = help.limit,
                             .least = 1});
  type.blocks = {{"observation", help.observation},
                 {"reward", "the reward for the action"},
                 {"done", "raised at an episode's last step"},
                 {"terminal", "raised when the episode ends by the world's own rules, and not because of the limit"},
                 {"start", "raised in the step that starts an episode, which ignores its action"},
                 {"picture", "[copies, 1, height, width], drawn only if something reads it"}};
  type.tasks = {{"move", "takes the action, or starts an episode"}, {"draw", "draws the picture"}};
  type.traits.is_source = true;
  type.traits.stops_gradient = always;
  type.traits.binds_weights = false;
  return type;
}

}  // namespace

NodeType grid_world() {
  return world(
      {.name = "GridWorld",
       .summary = "A maze. An episode ends at a goal or in a pit.",
       .properties = {{.name = "map",
                       .type = PropertyType::text,
                       .help = "a line of text for each row of the maze, in which . is floor, # a wall, S the start, G "
                               "a goal and X a pit",
                       .required = true},
                      number("step_reward", "the reward for a step that reaches neither a goal nor a pit", "-0.01"),
                      number("goal_reward", "the reward for reaching a goal", "1"),
                      number("pit_reward", "the reward for falling into a pit", "-1")},
       .build = build_grid},
      {"0 up, 1 right, 2 down, 3 left", "the index of the agent's cell, counted row by row", "200"});
}

NodeType cart_pole() {
  return world(
      {.name = "CartPole",
       .summary = "Gymnasium's CartPole-v1. Each action earns 1, until the pole leans by 12 degrees or the cart is 2.4 "
                  "from the middle.",
       .properties = {number("gravity", "the acceleration of gravity", "9.8"), state_property("an observation")},
       .build =
           [](NodeBuilder& builder) {
             add_world(builder, kernels::CartPole{builder.properties().number("gravity")}, {4, {32, 96}, 2});
           }},
      {"0 pushes left and 1 right", "the cart's position and speed, and the pole's angle and its speed", "500"});
}

NodeType pendulum() {
  return world(
      {.name = "Pendulum",
       .summary = "Gymnasium's Pendulum-v1. The reward reaches its maximum of 0 when the pendulum rests upright.",
       .properties = {number("gravity", "the acceleration of gravity", "10"),
                      state_property("the angle and its speed")},
       .build =
           [](NodeBuilder& builder) {
             add_world(builder, kernels::Pendulum{builder.properties().number("gravity")}, {3, {48, 48}, 0});
           }},
      {"the torque, from -2 to 2", "the cosine and sine of the angle from upright, and its speed", "200"});
}

NodeType pong() {
  const auto build = [](NodeBuilder& builder) {
    const Properties& properties = builder.properties();
    add_world(builder, kernels::Pong{properties.number("rival_speed"), properties.number("hit_reward")},
              {6, {32, 32}, 3, properties.integer("observe") == 1});
  };
  Property rival =
      number("rival_speed", "how far the rival's paddle moves in a step; the agent's paddle moves 0.08", "0.03");
  rival.least = 0;
  return world({.name = "Pong",
                .summary = "One point of Pong against a rival that follows the ball. Winning earns 1, and losing -1.",
                .properties = {{.name = "observe",
                                .type = PropertyType::choice,
                                .help = "whether the observation is the six values of the state or the picture",
                                .fallback = "state",
                                .choices = {"state", "pixels"}},
                               rival,
                               number("hit_reward", "the reward for returning the ball", "0"),
                               state_property("the six values of the state")},
                .build = build,
                .traits = {.binding_properties = {"observe"}}},
               {"0 stays, 1 moves up and 2 down",
                "the ball's x and y position and velocity, then the heights of the agent's and the rival's paddles; "
                "each from -1 to 1",
                "500"});
}

}  // namespace ganglion::nodes
