#pragma once

#include "kernels/core/portable.hpp"

namespace ganglion::kernels {

// The upper half of a float. It is only for storage: arithmetic on it is done in floats.
struct Bf16 {
  unsigned short bits;

  Bf16() = default;

  // To the nearest, and at a tie to the even.
  GANGLION_INLINE Bf16(float value) {  // NOLINT(google-explicit-constructor)
#ifdef __CUDACC__
    const Word word = __float_as_uint(value);
#else
    const Word word = std::bit_cast<Word>(value);
#endif
    bits = static_cast<unsigned short>(is_nan(value) ? 0x7FC0U : (word + 0x7FFFU + (word >> 16U & 1U)) >> 16U);
  }

  GANGLION_INLINE operator float() const {  // NOLINT(google-explicit-constructor)
#ifdef __CUDACC__
    return __uint_as_float(Word{bits} << 16U);
#else
    return std::bit_cast<float>(Word{bits} << 16U);
#endif
  }
};

}  // namespace ganglion::kernels
