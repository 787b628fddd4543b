#pragma once

#include "kernels/core/kernel.hpp"
#include "kernels/core/sparse.hpp"

namespace ganglion::kernels {

// A compensated sum, since a float alone stops counting at 2^24.
struct CountSpikes {
  In<> spikes;
  InOut<> counts;
  InOut<> residuals;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float term = spikes(row, column) + residuals(row, column);
    const float sum = counts(row, column) + term;
    residuals(row, column) = spikes(row, column) != 0 ? term - (sum - counts(row, column)) : residuals(row, column);
    counts(row, column) = spikes(row, column) != 0 ? sum : counts(row, column);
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
