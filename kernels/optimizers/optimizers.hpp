// PyTorch's optimisers, in parts that fusion joins. An `one_minus_beta` is one minus a smoothing constant, taken on the
// host in double precision.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

GANGLION_INLINE float smooth(float& average, float value, float one_minus_beta) {
  return average += one_minus_beta * (value - average);
}

struct Descend {
  static constexpr bool is_light = true;
  static constexpr bool descends = true;
  One<> rate;
  In<> direction;
  InOut<> weight;

  GANGLION_INLINE void operator()(int row, int column) const { weight(row, column) -= *rate * direction(row, column); }
};
GANGLION_KERNEL(Descend)

struct Momentum {
  In<> direction;
  InOut<> velocity;
  float momentum;

  GANGLION_INLINE void operator()(int row, int column) const {
    velocity(row, column) = momentum * velocity(row, column) + direction(row, column);
  }
};
GANGLION_KERNEL(Momentum)

struct RmsProp {
  In<> gradient;
  InOut<> mean_square;
  Out<> direction;
  float one_minus_beta;
  float epsilon;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float g = gradient(row, column);
    direction(row, column) = g / (sqrtf(smooth(mean_square(row, column), g * g, one_minus_beta)) + epsilon);
  }
};
GANGLION_KERNEL(RmsProp)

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
    const float deviation = sqrtf(smooth(mean_square(row, column), g * g, one_minus_beta2)) * *deviation_scale;
    weight(row, column) -= *step_size * smooth(mean(row, column), g, one_minus_beta1) / (deviation + epsilon);
  }
};
GANGLION_KERNEL(Adam)

}  // namespace ganglion::kernels
