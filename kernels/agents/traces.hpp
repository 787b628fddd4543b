#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// The gradient joins its trace, and gives way to the error times the trace of the steps before.
struct FollowTrace {
  One<> error;
  One<> decay;
  InOut<> trace;
  InOut<> gradient;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float earlier = trace(row, column);
    trace(row, column) = *decay * earlier + gradient(row, column);
    gradient(row, column) = *error * earlier;
  }
};
GANGLION_KERNEL(FollowTrace)

}  // namespace ganglion::kernels
