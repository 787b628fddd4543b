// The worlds that are kernels.
#include <array>
#include <sstream>

#include "engine/model/node_builder.hpp"
#include "kernels/worlds/classic_control.hpp"
#include "kernels/worlds/games.hpp"
#include "nodes/worlds/world_interface.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

struct WorldLayout {
  kernels::Grid picture;
  ActionSpace actions;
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

// Those that it lacks are empty.
std::array<BlockRef, kernels::most_world_values> columns_of(const BlockRef& block) {
  std::array<BlockRef, kernels::most_world_values> columns;
  for (int i = 0; i < block.columns(); ++i) columns.at(i) = block.from_column(i);
  return columns;
}

template <class Rules>
void add_world(NodeBuilder& builder, const Rules& rules, const WorldLayout& layout, const BlockRef& map = BlockRef()) {
  const BlockRef action = add_actions(builder, layout.actions);
  const int copies = action.length(0);
  const auto add = [&](const char* name, int width) { return builder.add_block(name, Role::output, {copies, width}); };
  const BlockRef state = builder.add_block("state", Role::state, {copies, Rules::state_size});
  const BlockRef seen = add(layout.observes_picture ? "features" : "observation", Rules::observation_size);
  const BlockRef runs = builder.add_counter("runs");
  const auto [a, b, c, d, e, f] = columns_of(state);
  const auto [u, v, w, x, y, z] = columns_of(seen);
  const kernels::MoveWorld<Rules> move{action,
                                       map,
                                       first_state(builder, Rules::state_size),
                                       builder.add_random_key("key"),
                                       runs,
                                       a,
                                       b,
                                       c,
                                       d,
                                       e,
                                       f,
                                       builder.add_block("age", Role::state, {copies, 1}, ElementType::i64),
                                       add("reward", 1),
                                       add("done", 1),
                                       add("terminal", 1),
                                       add("start", 1),
                                       rules,
                                       builder.properties().integer("limit")};
  builder.add_task("move", Stage::forward, tasks::launch(move, copies, 1));
  builder.add_task("move", Stage::forward,
                   tasks::launch(kernels::ObserveWorld<Rules>{a, b, c, d, e, f, u, v, w, x, y, z}, copies, 1));
  builder.add_task("move", Stage::forward, tasks::count_run(runs));
  add_fixed_block(builder, "legal", {copies, layout.actions.policy_width()}, 1);
  add_fixed_block(builder, "opponent", {copies, 1}, 0);

  const auto draw = [&](const char* name, int rows) {
    const BlockRef picture = add_picture(builder, name, {rows, 1, layout.picture.height, layout.picture.width});
    builder.add_task("draw", Stage::forward,
                     tasks::launch(kernels::DrawWorld<Rules>{state, map, picture, rules, layout.picture}, picture));
  };
  draw("picture", drawn_copies(builder, copies));
  if (layout.observes_picture) draw("observation", copies);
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
  add_world(builder, maze, {maze.cells, ActionSpace::discrete(4)},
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

}  // namespace

NodeType grid_world() {
  return as_world(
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
  return as_world(
      {.name = "CartPole",
       .summary = "Gymnasium's CartPole-v1. Each action earns 1, until the pole leans by 12 degrees or the cart is 2.4 "
                  "from the middle.",
       .properties = {number("gravity", "the acceleration of gravity", "9.8"), state_property("an observation")},
       .build =
           [](NodeBuilder& builder) {
             add_world(builder, kernels::CartPole{builder.properties().number("gravity")},
                       {{32, 96}, ActionSpace::discrete(2)});
           }},
      {"0 pushes left and 1 right", "the cart's position and speed, and the pole's angle and its speed", "500"});
}

NodeType pendulum() {
  return as_world(
      {.name = "Pendulum",
       .summary = "Gymnasium's Pendulum-v1. The reward reaches its maximum of 0 when the pendulum rests upright.",
       .properties = {number("gravity", "the acceleration of gravity", "10"),
                      state_property("the angle and its speed")},
       .build =
           [](NodeBuilder& builder) {
             add_world(builder, kernels::Pendulum{builder.properties().number("gravity")}, {{48, 48}, {0, {-2}, {2}}});
           }},
      {"the torque, from -2 to 2", "the cosine and sine of the angle from upright, and its speed", "200"});
}

NodeType pong() {
  const auto build = [](NodeBuilder& builder) {
    const Properties& properties = builder.properties();
    add_world(builder, kernels::Pong{properties.number("rival_speed"), properties.number("hit_reward")},
              {{32, 32}, ActionSpace::discrete(3), properties.integer("observe") == 1});
  };
  Property rival =
      number("rival_speed", "how far the rival's paddle moves in a step; the agent's paddle moves 0.08", "0.03");
  rival.least = 0;
  return as_world(
      {.name = "Pong",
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
