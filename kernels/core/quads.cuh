// Four neighbouring values in one load or store, whether memory holds them as floats or in bf16.
#pragma once

#include "kernels/core/bf16.hpp"

namespace ganglion::kernels {

GANGLION_INLINE Word bf16_pair(float first, float second) {
#if __CUDA_ARCH__ >= 800
  Word pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  return pair;
#else
  return Word{Bf16(second).bits} << 16U | Bf16(first).bits;
#endif
}

GANGLION_INLINE float rounded_to_bf16(float value) { return float_of(bf16_pair(0, value)); }

GANGLION_INLINE float4 load_quad(const float* from) { return *reinterpret_cast<const float4*>(from); }
GANGLION_INLINE float4 load_quad(const Bf16* from) {
  const uint2 pairs = *reinterpret_cast<const uint2*>(from);
  return {float_of(pairs.x << 16U), float_of(pairs.x & 0xFFFF0000U), float_of(pairs.y << 16U),
          float_of(pairs.y & 0xFFFF0000U)};
}

GANGLION_INLINE void store_quad(float* to, float4 values) { *reinterpret_cast<float4*>(to) = values; }
GANGLION_INLINE void store_quad(Bf16* to, float4 values) {
  *reinterpret_cast<uint2*>(to) = {bf16_pair(values.x, values.y), bf16_pair(values.z, values.w)};
}

// Values `first` and on of a line of `Length`, with zeros past its end. Lines start `Length` or a multiple apart.
template <int Length, class T>
GANGLION_INLINE float4 quad_of(const T* line, int first, bool is_there) {
  if constexpr (Length % 4 == 0) {
    return is_there && first < Length ? load_quad(line + first) : float4{};
  } else {
    const auto at = [&](int i) { return is_there && first + i < Length ? static_cast<float>(line[first + i]) : 0.0F; };
    return {at(0), at(1), at(2), at(3)};
  }
}

}  // namespace ganglion::kernels
