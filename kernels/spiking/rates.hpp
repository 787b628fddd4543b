#pragma once

#include "kernels/core/kernel.hpp"
#include "kernels/core/sparse.hpp"
#include "kernels/math/doubles.hpp"

namespace ganglion::kernels {

struct CountSpikes {
  In<> spikes;
  InOut<> counts;
  InOut<> residuals;

  GANGLION_INLINE void operator()(int row, int column) const {
    if (spikes(row, column) == 0) return;
    const CompensatedSum count{counts(row, column), residuals(row, column)};
    count.set(count.value() + spikes(row, column));
  }

#ifndef __CUDACC__
  GANGLION_INLINE void run_of_columns(int row, int first, int end) const {
    each_nonzero(&spikes(row, 0), first, end, [&](int column) { (*this)(row, column); });
  }
#endif
};
GANGLION_KERNEL(CountSpikes, DoesRunsOfColumns)

// Counts for each second, and 0 outside the columns from `first` to `end`.
struct ToRates {
  In<> counts;
  One<Long> runs;  // without it the counts are those of one step
  Out<> rates;
  float seconds;  // of a step, times the number of neurons that a count is for
  int first;
  int end;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float time = seconds * (runs ? static_cast<float>(*runs) : 1);
    rates(row, column) = column >= first && column < end ? quotient(counts(row, column), time) : 0;
  }
};
GANGLION_KERNEL(ToRates)

}  // namespace ganglion::kernels
