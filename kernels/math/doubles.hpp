// Double precision for kernels, whose blocks hold floats or whole numbers and whose arguments have 32 bits.
#pragma once

#include "kernels/core/portable.hpp"

namespace ganglion::kernels {

GANGLION_INLINE Long bits_of(double value) {
#ifdef __CUDACC__
  return __double_as_longlong(value);
#else
  return std::bit_cast<Long>(value);
#endif
}

GANGLION_INLINE double double_of(Long bits) {
#ifdef __CUDACC__
  return __longlong_as_double(bits);
#else
  return std::bit_cast<double>(bits);
#endif
}

struct DoubleArgument {
  Word low;
  Word high;

  GANGLION_INLINE static DoubleArgument of(double value) {
    const auto bits = static_cast<unsigned long long>(bits_of(value));
    return {static_cast<Word>(bits), static_cast<Word>(bits >> 32U)};
  }
  GANGLION_INLINE double value() const {
    return double_of(static_cast<Long>(static_cast<unsigned long long>(high) << 32U | low));
  }
};

// A long sum in two floats. One alone would ignore every term below a 2^24th of it.
struct CompensatedSum {
  float& rounded;
  float& residual;  // what the rounding left out

  GANGLION_INLINE double value() const { return static_cast<double>(rounded) + residual; }

  GANGLION_INLINE float set(double sum) const {
    const auto nearest = static_cast<float>(sum);
    residual = fabsf(nearest) <= -lowest_float ? static_cast<float>(sum - nearest) : 0;
    return rounded = nearest;
  }
};

}  // namespace ganglion::kernels
