#pragma once

#include "kernels/core/kernel.hpp"
#include "kernels/optimizers/moving_average.hpp"

namespace ganglion::kernels {

// Adam's bias corrections. 1 - beta^n is taken through expm1, as it would cancel in single precision.
struct CorrectAdam {
  In<Long> updates;
  In<> rate;
  Out<> step_size;
  Out<> deviation_scale;
  float log_beta1;
  float log_beta2;

  GANGLION_INLINE void operator()(int row, int column) const {
    const auto n = static_cast<float>(updates(row, column));
    step_size(row, column) = rate(row, column) / -expm1f(n * log_beta1);
    deviation_scale(row, column) = 1 / sqrtf(-expm1f(n * log_beta2));
  }
};
GANGLION_KERNEL(CorrectAdam)

struct Adam {
  One<> step_size;
  One<> deviation_scale;
  In<> gradient;
  InOut<> mean;
  InOut<> mean_square;
  InOut<> weight;
  float one_minus_beta1;
  float one_minus_beta2;
  float epsilon;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float g = gradient(row, column);
    const float deviation = quick_sqrt(smooth(mean_square(row, column), g * g, one_minus_beta2)) * *deviation_scale;
    weight(row, column) -= quotient(*step_size * smooth(mean(row, column), g, one_minus_beta1), deviation + epsilon);
  }
};
GANGLION_KERNEL(Adam)

// AdamW's decoupled weight decay.
struct Decay {
  One<> rate;
  InOut<> weight;
  float decay;

  GANGLION_INLINE void operator()(int row, int column) const {
    weight(row, column) -= *rate * decay * weight(row, column);
  }
};
GANGLION_KERNEL(Decay)

}  // namespace ganglion::kernels
