// Truncated real-time recurrent learning. Traces [batch, 3, cells, width] hold the derivative of each cell's state by
// the weights of its i, f and g. Only the cell's self-loop carries them through time.
#pragma once

#include "kernels/core/grid.hpp"
#include "kernels/lstm_cell.hpp"

namespace ganglion::kernels {

// `source` is what the weights multiply: [batch, width], or for peepholes the states of the cell's own block.
struct AdvanceTraces {
  Table<> gates;
  Table<> state_before;
  Table<> source;
  InOut<> traces;
  LstmLayout at;
  int width;
  int of_peepholes;

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }
  GANGLION_INLINE Grid grid() const { return {at.cells, width}; }

  GANGLION_INLINE auto along(int row) const {
    const int first = row * (at.o() + at.blocks());
    return [=, this](int column, int gate, int cell, int k) {
      const int block = cell / at.per_block;
      const float i = gates[first + block];
      const float f = gates[first + at.f() + block];
      const float g = gates[first + at.g() + cell];
      const float local = gate == 0   ? g * i * (1 - i)
                          : gate == 1 ? state_before[row * at.cells + cell] * f * (1 - f)
                                      : i * (1 - g * g);
      const int start = of_peepholes != 0 ? row * at.cells + block * width : row * width;
      traces(row, column) = f * traces(row, column) + local * source[start + k];
    };
  }
};
GANGLION_KERNEL(AdvanceTraces)

struct TracedCells {
  int batch;
  int cells;
  int width;

  GANGLION_INLINE float gradient(Table<> traces, Table<> state_error, int gate, int first, int count, int k) const {
    float total = 0;
    for (int row = 0; row < batch; ++row) {
      for (int j = first; j < first + count; ++j)
        total += state_error[row * cells + j] * traces[((row * 3 + gate) * cells + j) * width + k];
    }
    return total;
  }
};

// The output gate has no trace, since it does not reach the state.
struct TracedGradient {
  Table<> traces;
  Table<> state_error;
  Table<> gate_delta;
  Table<> source;
  Sum<> weight_delta;
  LstmLayout at;
  TracedCells traced;

  GANGLION_INLINE void operator()(int unit, int k) const {
    float total = 0;
    if (unit < at.g()) {
      total =
          traced.gradient(traces, state_error, unit / at.blocks(), unit % at.blocks() * at.per_block, at.per_block, k);
    } else if (unit < at.o()) {
      total = traced.gradient(traces, state_error, 2, unit - at.g(), 1, k);
    } else {
      for (int row = 0; row < traced.batch; ++row)
        total += gate_delta[row * (at.o() + at.blocks()) + unit] * source[row * traced.width + k];
    }
    weight_delta.add(unit, k, total);
  }
};
GANGLION_KERNEL(TracedGradient)

struct TracedPeepholeGradient {
  Table<> traces;
  Table<> state_error;
  Table<> peephole_sums;
  Sum<> weight_delta;
  TracedCells traced;

  GANGLION_INLINE void operator()(int gate, int cell) const {
    const int k = cell % traced.width;
    float total = gate < 2 ? traced.gradient(traces, state_error, gate, cell - k, traced.width, k) : 0;
    for (int row = 0; gate == 2 && row < traced.batch; ++row)
      total += peephole_sums[(row * 3 + 2) * traced.cells + cell];
    weight_delta.add(gate, cell, total);
  }
};
GANGLION_KERNEL(TracedPeepholeGradient)

}  // namespace ganglion::kernels
