#pragma once

#include "kernels/core/kernel.hpp"
#include "kernels/optimizers/moving_average.hpp"

namespace ganglion::kernels {

struct Adadelta {
  In<> gradient;
  InOut<> mean_square;
  InOut<> mean_square_step;
  Out<> direction;
  float one_minus_beta;
  float epsilon;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float g = gradient(row, column);
    const float deviation = sqrtf(smooth(mean_square(row, column), g * g, one_minus_beta) + epsilon);
    const float step = sqrtf(mean_square_step(row, column) + epsilon) / deviation * g;
    smooth(mean_square_step(row, column), step * step, one_minus_beta);
    direction(row, column) = step;
  }
};
GANGLION_KERNEL(Adadelta)

}  // namespace ganglion::kernels
