#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// The sum of a row over the sum of its counts, or over its length if there are none.
struct Average {
  In<> totals;
  In<> counts;
  Out<> average;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float total = team.sum(columns, [&](int i) { return totals(row, i); });
    const float count = counts ? team.sum(columns, [&](int i) { return counts(row, i); }) : static_cast<float>(columns);
    team.once([&] { average(row, 0) = count > 0 ? total / count : 0; });
  }
};
GANGLION_KERNEL(Average)

struct SumSquares {
  In<> input;
  Out<> total;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float sum = team.sum(columns, [&](int i) { return input(row, i) * input(row, i); });
    team.once([&] { total(row, 0) = sum; });
  }
};
GANGLION_KERNEL(SumSquares)

struct AddSum {
  In<> input;
  Sum<> total;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float sum = team.sum(columns, [&](int i) { return input(row, i); });
    team.once([&] { total.add(row, 0, sum); });
  }
};
GANGLION_KERNEL(AddSum)

}  // namespace ganglion::kernels
