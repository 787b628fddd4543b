#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// `one_minus_beta` is taken on the host, in double precision, since a beta near 1 would cancel in a float.
GANGLION_INLINE float smooth(float& average, float value, float one_minus_beta) {
  return average += one_minus_beta * (value - average);
}

}  // namespace ganglion::kernels
