#pragma once

#include "kernels/core/kernel.hpp"
#include "kernels/optimizers/moving_average.hpp"

namespace ganglion::kernels {

struct RmsProp {
  In<> gradient;
  InOut<> mean_square;
  Out<> direction;
  float one_minus_beta;
  float epsilon;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float g = gradient(row, column);
    direction(row, column) = quotient(g, quick_sqrt(smooth(mean_square(row, column), g * g, one_minus_beta)) + epsilon);
  }
};
GANGLION_KERNEL(RmsProp)

}  // namespace ganglion::kernels
