#pragma once

#include "kernels/worlds/world.hpp"

namespace ganglion::kernels {

enum class Ground { floor, wall, goal, pit };

// The state is the agent's cell, counted row by row. The actions are up, right, down and left.
struct Maze {
  static constexpr int state_size = 1;
  static constexpr int observation_size = 1;
  Grid cells;
  int first_cell;
  float step_reward;
  float goal_reward;
  float pit_reward;

  GANGLION_INLINE void start(float* state, RandomBits /*bits*/) const { state[0] = static_cast<float>(first_cell); }

  GANGLION_INLINE Ground ground(Table<> map, int y, int x) const {
    return Word(y) < Word(cells.height) && Word(x) < Word(cells.width)
               ? static_cast<Ground>(static_cast<int>(map[y * cells.width + x]))
               : Ground::wall;
  }

  GANGLION_INLINE Outcome move(float* state, float action, Table<> map) const {
    const int y = static_cast<int>(state[0]) / cells.width + (action == 2 ? 1 : action == 0 ? -1 : 0);
    const int x = static_cast<int>(state[0]) % cells.width + (action == 1 ? 1 : action == 3 ? -1 : 0);
    const Ground reached = ground(map, y, x);
    if (reached != Ground::wall) state[0] = static_cast<float>(y * cells.width + x);
    if (reached == Ground::goal || reached == Ground::pit)
      return {reached == Ground::goal ? goal_reward : pit_reward, true};
    return {step_reward, false};
  }

  GANGLION_INLINE static void observe(const float* state, float* observation) { observation[0] = state[0]; }

  GANGLION_INLINE float shade(const float* state, Table<> map, float x, float y) const {
    const auto row = static_cast<int>(y * static_cast<float>(cells.height));
    const auto column = static_cast<int>(x * static_cast<float>(cells.width));
    if (static_cast<float>(row * cells.width + column) == state[0]) return 1;
    const Ground here = ground(map, row, column);
    return here == Ground::goal ? 0.75F : here == Ground::wall ? 0.5F : here == Ground::pit ? 0.25F : 0;
  }
};
GANGLION_WORLD(Maze)

// The court runs from -1 to 1 both ways, with y downwards and the agent on the right. An episode is one point.
struct Pong {
  enum Part { ball_x, ball_y, speed_x, speed_y, own_y, rival_y };
  static constexpr int state_size = 6;
  static constexpr int observation_size = 6;
  static constexpr float ball_speed = 0.08F;
  static constexpr float own_speed = 0.08F;
  static constexpr float half_paddle = 0.25F;
  static constexpr float baseline = 0.9F;
  float rival_speed;
  float hit_reward;

  GANGLION_INLINE static void start(float* state, RandomBits bits) {
    state[ball_x] = -baseline / 2;
    state[ball_y] = between(bits.x, -0.8F, 0.8F);
    state[speed_x] = 1;
    state[speed_y] = between(bits.y, -0.6F, 0.6F);
    state[own_y] = state[rival_y] = 0;
  }

  GANGLION_INLINE static float within(float value, float limit) { return at_most(at_least(value, -limit), limit); }

  GANGLION_INLINE Outcome move(float* state, float action, Table<> /*map*/) const {
    state[own_y] = within(state[own_y] + (action == 1 ? -own_speed : action == 2 ? own_speed : 0), 1 - half_paddle);
    state[rival_y] = within(state[rival_y] + within(state[ball_y] - state[rival_y], rival_speed), 1 - half_paddle);
    state[ball_x] += ball_speed * state[speed_x];
    state[ball_y] += ball_speed * state[speed_y];
    if (fabsf(state[ball_y]) > 1) {
      state[ball_y] = 2 * sign(state[ball_y]) - state[ball_y];
      state[speed_y] = -state[speed_y];
    }
    if (fabsf(state[ball_x]) <= baseline) return {0, false};
    const float side = sign(state[ball_x]);
    const float off_centre = (state[ball_y] - state[side > 0 ? own_y : rival_y]) / half_paddle;
    if (fabsf(off_centre) > 1) return {-side, true};
    state[ball_x] = 2 * side * baseline - state[ball_x];
    state[speed_x] = -side;
    state[speed_y] = within(state[speed_y] + 0.5F * off_centre, 1);
    return {side > 0 ? hit_reward : 0, false};
  }

  GANGLION_INLINE static void observe(const float* state, float* observation) {
    for (int i = 0; i < state_size; ++i) observation[i] = state[i];
  }

  GANGLION_INLINE static float shade(const float* state, Table<> /*map*/, float x, float y) {
    const float across = 2 * x - 1;
    const float down = 2 * y - 1;
    if (in_box(across - state[ball_x], down - state[ball_y], 0.0625F, 0.0625F)) return 1;
    return fabsf(across) > baseline && fabsf(down - state[across > 0 ? own_y : rival_y]) <= half_paddle ? 0.6F : 0;
  }
};
GANGLION_WORLD(Pong)

}  // namespace ganglion::kernels
