#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// Moves a copy towards the weights that it follows at every `period`-th run, and takes them whole at the first.
struct Follow {
  In<> leader;
  One<Long> runs;
  InOut<> copy;
  float rate;
  int period;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float share = *runs == 0 ? 1 : *runs % period == 0 ? rate : 0;
    copy(row, column) =
        share == 1 ? leader(row, column) : copy(row, column) + share * (leader(row, column) - copy(row, column));
  }
};
GANGLION_KERNEL(Follow)

}  // namespace ganglion::kernels
