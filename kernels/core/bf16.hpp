#pragma once

#ifndef __CUDACC_RTC__
#include <cstring>
#endif

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// To the nearest, and at a tie to the even.
GANGLION_INLINE Word bf16_bits(float value) {
  Word bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return is_nan(value) ? 0x7FC0U : (bits + 0x7FFFU + (bits >> 16U & 1U)) >> 16U;
}

// Each launched column is four values of a row of the matrix. What lies past its end is zero.
struct PackBf16 {
  Table<> matrix;
  Out<Long> packed;
  int stride;
  int columns;

  GANGLION_INLINE void operator()(int row, int quad) const {
    unsigned long long bits = 0;
    for (int i = 0; i < 4; ++i) {
      const int column = 4 * quad + i;
      bits |= static_cast<unsigned long long>(column < columns ? bf16_bits(matrix[row * stride + column]) : 0)
              << (16U * i);
    }
    packed(row, quad) = static_cast<Long>(bits);
  }
};
GANGLION_KERNEL(PackBf16)

}  // namespace ganglion::kernels
