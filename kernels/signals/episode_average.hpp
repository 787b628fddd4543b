#pragma once

#include "kernels/core/control.hpp"
#include "kernels/math/doubles.hpp"

namespace ganglion::kernels {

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
