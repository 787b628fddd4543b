// What happens to gradients just before the optimiser's step.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

struct ClipNorm {
  One<> squared_norm;
  InOut<> gradient;
  float limit;

  GANGLION_INLINE void operator()(int row, int column) const {
    gradient(row, column) *= at_most(limit / (sqrtf(*squared_norm) + 1e-6F), 1);
  }
};
GANGLION_KERNEL(ClipNorm)

struct ClipValue {
  InOut<> gradient;
  float limit;

  GANGLION_INLINE void operator()(int row, int column) const {
    gradient(row, column) = at_most(at_least(gradient(row, column), -limit), limit);
  }
};
GANGLION_KERNEL(ClipValue)

struct Penalize {
  In<> weight;
  InOut<> gradient;
  float l1;
  float l2;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float w = weight(row, column);
    gradient(row, column) += l2 * w + l1 * sign(w);
  }
};
GANGLION_KERNEL(Penalize)

}  // namespace ganglion::kernels
