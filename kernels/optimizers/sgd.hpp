// Gradient descent, which other optimisers end in too. Fusion joins the parts.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

struct Descend {
  One<> rate;
  In<> direction;
  InOut<> weight;

  GANGLION_INLINE void operator()(int row, int column) const { weight(row, column) -= *rate * direction(row, column); }
};
GANGLION_KERNEL(Descend, Light, SubtractsScaled<&Descend::rate, &Descend::direction, &Descend::weight>)

struct Momentum {
  In<> direction;
  InOut<> velocity;
  float momentum;

  GANGLION_INLINE void operator()(int row, int column) const {
    velocity(row, column) = momentum * velocity(row, column) + direction(row, column);
  }
};
GANGLION_KERNEL(Momentum)

}  // namespace ganglion::kernels
