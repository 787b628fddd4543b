// `runs` does not count the current run yet.
#pragma once

#include "kernels/core/kernel.hpp"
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

}  // namespace ganglion::kernels
