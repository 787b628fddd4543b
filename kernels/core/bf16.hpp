#pragma once

#include "kernels/core/portable.hpp"

namespace ganglion::kernels {

// The upper half of a float. It is only for storage: arithmetic on it is done in floats.
struct Bf16 {
  unsigned short bits;

  Bf16() = default;

  // To the nearest, and at a tie to the even.
  GANGLION_INLINE Bf16(float value) {  // NOLINT(google-explicit-constructor)
    const Word word = bits_of(value);
    bits = static_cast<unsigned short>(is_nan(value) ? 0x7FC0U : (word + 0x7FFFU + (word >> 16U & 1U)) >> 16U);
  }

  GANGLION_INLINE operator float() const { return float_of(Word{bits} << 16U); }  // NOLINT(google-explicit-constructor)
};

}  // namespace ganglion::kernels
