// Truncated real-time recurrent learning. Traces [batch, 3, cells, width] hold the derivative of each cell's state by
// the weights of its i, f and g. Only the cell's self-loop carries them through time.
#pragma once

#ifndef __CUDACC__
#include <algorithm>

#include "kernels/core/short_row.hpp"
#endif

#include "kernels/recurrent/lstm_cell.hpp"

namespace ganglion::kernels {

// Over [batch × 3, cells]: how much of a trace stays, and what its weight's source is added with.
struct TraceFactors {
  Table<> gates;
  Table<> state_before;
  Out<> decay;
  Out<> gain;
  LstmLayout at;

  GANGLION_INLINE void operator()(int row, int cell) const {
    const int first = row / 3 * (at.o() + at.blocks());
    const int block = at.per_block == 1 ? cell : cell / at.per_block;
    const float i = gates[first + block];
    const float f = gates[first + at.f() + block];
    const float g = gates[first + at.g() + cell];
    const float before = state_before[row / 3 * at.cells + cell];
    decay(row, cell) = f;
    gain(row, cell) = row % 3 == 0 ? g * i * (1 - i) : row % 3 == 1 ? before * f * (1 - f) : i * (1 - g * g);
  }
};
GANGLION_KERNEL(TraceFactors, UsuallyOne<&TraceFactors::at, &LstmLayout::per_block>)

// Over [batch × 3 × cells, width]. `source` is what the weights multiply: [batch, width], or for peepholes the states
// of the cell's own block.
struct AdvanceTraces {
  Table<> decay;
  Table<> gain;
  Table<> source;
  InOut<> traces;
  int cells;
  int width;
  int of_peepholes;

  GANGLION_INLINE auto along(int line) const {
    const int row = line < 3 * cells ? 0 : line / (3 * cells);
    const int start = of_peepholes != 0 ? row * cells + line % cells / width * width : row * width;
    return [traces = traces, line, kept = decay[line], added = gain[line], from = &source[start]](int k) {
      traces(line, k) = kept * traces(line, k) + added * from[k];
    };
  }

  GANGLION_INLINE void operator()(int line, int k) const { along(line)(k); }

#ifndef __CUDACC__
  // Sample by sample, since finding the source of each short row costs more than its values.
  GANGLION_INLINE bool whole_rows(int line, int end, int columns) const {
    return columns == width && of_peepholes == 0 && as_short_row(width, [&](auto shape) {
             for (int row = line / (3 * cells); line < end; ++row) {
               const float* from = &source[row * width];
               float* to = &traces(line, 0);
               for (const int last = std::min(end, (row + 1) * 3 * cells); line < last; ++line, to += traces.stride)
                 shape.assign(to, [=, kept = decay[line], added = gain[line]](Long k) {
                   return kept * to[k] + added * from[k];
                 });
             }
           });
  }
#endif
};
GANGLION_KERNEL(AdvanceTraces, HoistsRow, DoesWholeRows)

// The same for a width of one, over [batch × 3, cells].
struct AdvanceNarrowTraces {
  In<> decay;
  In<> gain;
  Table<> source;
  InOut<> traces;
  int cells;
  int of_peepholes;

  GANGLION_INLINE void operator()(int row, int cell) const {
    const float from = of_peepholes != 0 ? source[row / 3 * cells + cell] : source[row / 3];
    traces(row, cell) = decay(row, cell) * traces(row, cell) + gain(row, cell) * from;
  }
};
GANGLION_KERNEL(AdvanceNarrowTraces)

// For one sample and one cell to a block, a weight's gradient is one product. Over [4 × cells, width].
struct OnlineGradient {
  Table<> traces;
  Table<> state_error;
  Table<> gate_delta;
  Table<> source;
  Sum<> weight_delta;
  int cells;
  int width;

  GANGLION_INLINE auto along(int unit) const {
    const int cell = unit - (unit < cells ? 0 : unit < 2 * cells ? cells : 2 * cells);
    const float* error = unit < 3 * cells ? &state_error[cell] : &gate_delta[unit];
    const float* line = unit < 3 * cells ? &traces[unit * width] : &source[0];
    return [delta = weight_delta, unit, factor = *error, line](int k) { delta.add(unit, k, factor * line[k]); };
  }

  GANGLION_INLINE void operator()(int unit, int k) const { along(unit)(k); }

  GANGLION_INLINE ScaledLines lines_from(int unit) const {
    if (unit >= 3 * cells) return {4 * cells, &gate_delta[0], &source[0], 0};
    const int first = unit < cells ? 0 : unit < 2 * cells ? cells : 2 * cells;
    return {first + cells, &state_error[0] - first, &traces[0], width};
  }

#ifndef __CUDACC__
  // Gate by gate, since choosing for each short row costs more than its values.
  GANGLION_INLINE bool whole_rows(int unit, int end, int columns) const {
    return columns == width && weight_delta.overwrite != 0 && as_short_row(width, [&](auto shape) {
             while (unit < end) {
               for (const ScaledLines gate = lines_from(unit); unit < std::min(end, gate.end_row); ++unit) {
                 const float* line = gate.lines + unit * gate.step;
                 shape.assign(&weight_delta(unit, 0),
                              [line, factor = gate.factors[unit]](Long k) { return factor * line[k]; });
               }
             }
           });
  }
#endif
};
GANGLION_KERNEL(OnlineGradient, HoistsRow, DoesWholeRows, AddsScaledLines<&OnlineGradient::weight_delta>)

// The same for biases and peepholes, over [gates, cells]. The last gate has no trace, and `last` has its gradient.
struct OnlineNarrowGradient {
  Table<> traces;
  PerColumn<> state_error;
  Table<> last;
  Sum<> weight_delta;
  int gates;
  int cells;

  GANGLION_INLINE void operator()(int gate, int cell) const {
    const int unit = gate * cells + cell;
    weight_delta.add(gate, cell, gate + 1 < gates ? state_error(0, cell) * traces[unit] : last[unit]);
  }
};
GANGLION_KERNEL(OnlineNarrowGradient)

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
GANGLION_KERNEL(TracedGradient, UsuallyOne<&TracedGradient::at, &LstmLayout::per_block>)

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
