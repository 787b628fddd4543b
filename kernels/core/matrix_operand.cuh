#pragma once

#include "kernels/core/team.hpp"

namespace ganglion::kernels {

// One side of a product, as lines of `Depth` values: the rows of A or the columns of B. It reads as zero past its
// edges.
template <int Lines, int Depth, int Stride, bool AlongDepth, bool Aligned>
struct MatrixOperand {
  static constexpr int lines = Lines;
  static constexpr int depth = Depth;

  const float* data;

  GANGLION_INLINE float at(int line, int k) const {
    return line < Lines && k < Depth ? data[AlongDepth ? line * Stride + k : k * Stride + line] : 0.0F;
  }

  GANGLION_INLINE float4 four(int line, int k) const {
    if constexpr (AlongDepth && Aligned) {
      return line < Lines && k < Depth ? *reinterpret_cast<const float4*>(data + line * Stride + k) : float4{};
    } else {
      return {at(line, k), at(line, k + 1), at(line, k + 2), at(line, k + 3)};
    }
  }
};

GANGLION_INLINE constexpr int ceil_div(int count, int size) { return (count + size - 1) / size; }

template <int Lanes>
GANGLION_INLINE float sum_over_lanes(float value) {
#pragma unroll
  for (int gap = Lanes / 2; gap > 0; gap /= 2) value += __shfl_xor_sync(~0U, value, gap);
  return value;
}

}  // namespace ganglion::kernels
