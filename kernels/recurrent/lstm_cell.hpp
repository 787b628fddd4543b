#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// Where the gates lie in a row: i, f and o have a value for each block, and g has one for each cell.
struct LstmLayout {
  int cells;
  int per_block;

  GANGLION_INLINE int blocks() const { return cells / per_block; }
  GANGLION_INLINE int f() const { return blocks(); }
  GANGLION_INLINE int g() const { return 2 * blocks(); }
  GANGLION_INLINE int o() const { return 2 * blocks() + cells; }

  // Calls `body(block, first cell, end cell)`. With one cell to a block the inner loops vanish, and this one
  // vectorises.
  template <class Body>
  GANGLION_INLINE void each_block(Team team, Body body) const {
    if (per_block == 1) return team.each(cells, [&](int block) { body(block, block, block + 1); });
    team.each(blocks(), [&](int block) { body(block, block * per_block, (block + 1) * per_block); });
  }
};

struct LstmCell {
  In<> input;
  In<> product;
  PerColumn<> peepholes;
  Out<> hidden;
  InOut<> state;
  Out<> gates;
  Out<> state_before;
  LstmLayout at;

  GANGLION_INLINE void operator()(Team team, int row, int cells) const {
    const auto sum = [&](int gate) { return input(row, gate) + product(row, gate); };
    const int f_at = at.f();
    const int g_at = at.g();
    const int o_at = at.o();
    at.each_block(team, [&](int block, int first, int end) {
      float i = sum(block);
      float f = sum(f_at + block);
      float o = sum(o_at + block);
      for (int j = first; j < end; ++j) {
        i += peepholes(0, j) * state(row, j);
        f += peepholes(0, cells + j) * state(row, j);
      }
      gates(row, block) = i = sigmoid(i);
      gates(row, f_at + block) = f = sigmoid(f);
      for (int j = first; j < end; ++j) {
        const float g = hyperbolic_tangent(sum(g_at + j));
        const float before = state(row, j);
        const float after = f * before + i * g;
        gates(row, g_at + j) = g;
        state_before(row, j) = before;
        state(row, j) = after;
        o += peepholes(0, 2 * cells + j) * after;
      }
      gates(row, o_at + block) = o = sigmoid(o);
      for (int j = first; j < end; ++j) hidden(row, j) = o * hyperbolic_tangent(state(row, j));
    });
  }
};
GANGLION_KERNEL(LstmCell)

struct LstmCellBackward {
  In<> gates;
  In<> state_before;
  In<> output_delta;
  In<> hidden_delta;
  PerColumn<> peepholes;
  InOut<> state_delta;  // comes in for the state after this time step, and leaves for the state before
  Out<> state_error;    // all of the gradient of the state after
  Out<> gate_delta;
  InOut<> peephole_sums;
  LstmLayout at;

  GANGLION_INLINE void operator()(Team team, int row, int cells) const {
    const int f_at = at.f();
    const int g_at = at.g();
    const int o_at = at.o();
    at.each_block(team, [&](int block, int first, int end) {
      const float i = gates(row, block);
      const float f = gates(row, f_at + block);
      const float o = gates(row, o_at + block);
      const auto after = [&](int j) { return f * state_before(row, j) + i * gates(row, g_at + j); };
      float o_delta = 0;
      for (int j = first; j < end; ++j) {
        const float delta = output_delta(row, j) + hidden_delta(row, j);
        const float squashed = hyperbolic_tangent(after(j));
        o_delta += delta * squashed * o * (1 - o);
        state_error(row, j) = state_delta(row, j) + delta * o * (1 - squashed * squashed);
      }
      float i_delta = 0;
      float f_delta = 0;
      for (int j = first; j < end; ++j) {
        const float g = gates(row, g_at + j);
        const float error = state_error(row, j) += o_delta * peepholes(0, 2 * cells + j);
        i_delta += error * g * i * (1 - i);
        f_delta += error * state_before(row, j) * f * (1 - f);
        gate_delta(row, g_at + j) = error * i * (1 - g * g);
      }
      gate_delta(row, block) = i_delta;
      gate_delta(row, f_at + block) = f_delta;
      gate_delta(row, o_at + block) = o_delta;
      for (int j = first; j < end; ++j) {
        state_delta(row, j) = state_error(row, j) * f + i_delta * peepholes(0, j) + f_delta * peepholes(0, cells + j);
        peephole_sums(row, j) += i_delta * state_before(row, j);
        peephole_sums(row, cells + j) += f_delta * state_before(row, j);
        peephole_sums(row, 2 * cells + j) += o_delta * after(j);
      }
    });
  }
};
GANGLION_KERNEL(LstmCellBackward)

}  // namespace ganglion::kernels
