#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

struct Advance {
  InOut<Long> counter;
  int amount;

  GANGLION_INLINE void operator()(int row, int column) const { counter(row, column) += amount; }
};
GANGLION_KERNEL(Advance)

}  // namespace ganglion::kernels
