// Averages over time. `runs` does not count the current run yet.
#pragma once

#include "kernels/core/basic.hpp"
#include "kernels/core/control.hpp"
#include "kernels/math/doubles.hpp"

namespace ganglion::kernels {

struct RunningAverage {
  In<> input;
  One<Long> runs;
  InOut<> last;
  InOut<> last_residual;
  Out<> output;
  float rate;

  GANGLION_INLINE void operator()(int row, int column) const {
    const CompensatedSum mean{last(row, column), last_residual(row, column)};
    const double even_share = 1 / static_cast<double>(*runs + 1);
    const double share = even_share > rate ? even_share : rate;
    output(row, column) = mean.set(mean.value() + share * (input(row, column) - mean.value()));
  }
};
GANGLION_KERNEL(RunningAverage)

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

// One launched row, whose columns are the copies of a world.
struct AverageEpisodes {
  In<> value;
  In<> done;
  InOut<> totals;
  InOut<> totals_residual;
  InOut<> finished;  // a ring
  InOut<Long> episodes;
  Out<> average;
  int length;

  GANGLION_INLINE void operator()(Team team, int row, int copies) const {
    team.each(copies, [&](int i) {
      const CompensatedSum total{totals(row, i), totals_residual(row, i)};
      total.set(total.value() + value(row, i));
    });
    team.wait();
    team.once([&] {
      for (int i = 0; i < copies; ++i) {
        if (!is_raised(done(row, i))) continue;
        finished(row, static_cast<int>(episodes(row, 0)++ % length)) = totals(row, i);
        totals(row, i) = totals_residual(row, i) = 0;
      }
    });
    team.wait();
    const auto count = static_cast<float>(episodes(row, 0) < length ? episodes(row, 0) : length);
    const float total = team.sum(length, [&](int i) { return finished(row, i); });
    team.once([&] { average(row, 0) = total / at_least(count, 1); });
  }
};
GANGLION_KERNEL(AverageEpisodes)

}  // namespace ganglion::kernels
