// Gymnasium's CartPole-v1 and Pendulum-v1.
#pragma once

#include "kernels/worlds/world.hpp"

namespace ganglion::kernels {

// The state is the cart's position and speed, and the pole's angle and its speed.
struct CartPole {
  static constexpr int state_size = 4;
  static constexpr int observation_size = 4;
  float gravity;

  GANGLION_INLINE static void start(float* state, RandomBits bits) {
    state[0] = between(bits.x, -0.05F, 0.05F);
    state[1] = between(bits.y, -0.05F, 0.05F);
    state[2] = between(bits.z, -0.05F, 0.05F);
    state[3] = between(bits.w, -0.05F, 0.05F);
  }

  GANGLION_INLINE Outcome move(float* state, float action, Table<> /*map*/) const {
    constexpr float pole_mass = 0.1F;
    constexpr float mass = 1 + pole_mass;
    constexpr float half_pole = 0.5F;
    constexpr float seconds = 0.02F;
    const float sine = sinf(state[2]);
    const float cosine = cosf(state[2]);
    const float push =
        ((is_raised(action) ? 10.0F : -10.0F) + pole_mass * half_pole * state[3] * state[3] * sine) / mass;
    const float turning =
        (gravity * sine - cosine * push) / (half_pole * (4.0F / 3 - pole_mass * cosine * cosine / mass));
    state[0] += seconds * state[1];
    state[1] += seconds * (push - pole_mass * half_pole * turning * cosine / mass);
    state[2] += seconds * state[3];
    state[3] += seconds * turning;
    return {1, fabsf(state[0]) > 2.4F || fabsf(state[2]) > 12 * pi / 180};
  }

  GANGLION_INLINE static void observe(const float* state, float* observation) {
    for (int i = 0; i < state_size; ++i) observation[i] = state[i];
  }

  GANGLION_INLINE static float shade(const float* state, Table<> /*map*/, float x, float y) {
    const float right = (x - 0.5F) * 5.4F - state[0];
    const float up = (0.8F - y) * 1.8F;
    return on_rod(right, up, state[2], 1, 0.05F) ? 1
           : in_box(right, up, 0.25F, 0.12F)     ? 0.6F
           : fabsf(up) < 0.03F                   ? 0.25F
                                                 : 0;
  }
};
GANGLION_WORLD(CartPole)

// The state is the angle from upright, counterclockwise, and its speed.
struct Pendulum {
  static constexpr int state_size = 2;
  static constexpr int observation_size = 3;
  float gravity;

  GANGLION_INLINE static void start(float* state, RandomBits bits) {
    state[0] = between(bits.x, -pi, pi);
    state[1] = between(bits.y, -1, 1);
  }

  // The angle is kept within a turn, where a float resolves it.
  GANGLION_INLINE static float wrapped(float angle) { return angle - 2 * pi * floorf((angle + pi) / (2 * pi)); }

  GANGLION_INLINE Outcome move(float* state, float action, Table<> /*map*/) const {
    constexpr float seconds = 0.05F;
    const float torque = at_most(at_least(action, -2), 2);
    const float angle = wrapped(state[0]);
    const float cost = angle * angle + 0.1F * state[1] * state[1] + 0.001F * torque * torque;
    state[1] = at_most(at_least(state[1] + (1.5F * gravity * sinf(angle) + 3 * torque) * seconds, -8), 8);
    state[0] = wrapped(angle + state[1] * seconds);
    return {-cost, false};
  }

  GANGLION_INLINE static void observe(const float* state, float* observation) {
    observation[0] = cosf(state[0]);
    observation[1] = sinf(state[0]);
    observation[2] = state[1];
  }

  GANGLION_INLINE static float shade(const float* state, Table<> /*map*/, float x, float y) {
    return on_rod(2.4F * (x - 0.5F), 2.4F * (0.5F - y), -state[0], 1, 0.08F) ? 1 : 0;
  }
};
GANGLION_WORLD(Pendulum)

}  // namespace ganglion::kernels
