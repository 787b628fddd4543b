// `runs` does not count the current run yet.
#pragma once

#include "kernels/core/basic.hpp"
#include "kernels/core/control.hpp"
#include "kernels/math/doubles.hpp"

namespace ganglion::kernels {

// The window is the end of the last lap of a ring and the start of this one. A slot gets its input in this lap, and at
// the lap's end the sum from there on. So nothing is ever subtracted: the mean cannot drift, and a NaN or a huge value
// leaves no trace.
struct WindowAverage {
  In<> input;
  One<Long> runs;
  Store<> ring;  // [length, rows, columns]
  InOut<> lap_sum;
  InOut<> lap_sum_residual;
  Out<> output;
  int length;
  int rows;
  int columns;

  GANGLION_INLINE void operator()(int row, int column) const {
    const auto at = [&](Long slot) -> float& { return ring[(slot * rows + row) * columns + column]; };
    const Long slot = ring_slot(*runs, length);
    const bool ends_lap = slot + 1 == length;
    const CompensatedSum lap{lap_sum(row, column), lap_sum_residual(row, column)};
    const double sum = lap.value() + input(row, column);
    const double older = ends_lap ? 0 : at(slot + 1);
    at(slot) = input(row, column);
    lap.set(ends_lap ? 0 : sum);
    output(row, column) = static_cast<float>((older + sum) / static_cast<double>(*runs < length ? *runs + 1 : length));
    if (!ends_lap) return;
    double from_there = 0;
    for (Long each = slot; each >= 0; --each) at(each) = static_cast<float>(from_there += at(each));
  }
};
GANGLION_KERNEL(WindowAverage)

}  // namespace ganglion::kernels
