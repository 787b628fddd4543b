#pragma once

#include "kernels/core/control.hpp"

namespace ganglion::kernels {

// `stride` is 1 if each row has its own signal, and 0 if they share one.
struct ResetRows {
  Table<> signal;
  InOut<> values;
  int stride;

  GANGLION_INLINE void operator()(int row, int column) const {
    values(row, column) = is_raised(signal[row * stride]) ? 0 : values(row, column);
  }
};
GANGLION_KERNEL(ResetRows)

}  // namespace ganglion::kernels
