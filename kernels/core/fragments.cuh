// A warp's product of 16 × 8 by 8 × 8 values on the tensor cores, laid out as PTX defines it for mma.m16n8k8.
#pragma once

#include "kernels/core/portable.hpp"

namespace ganglion::kernels {

constexpr bool has_tf32 = __CUDA_ARCH__ >= 800;

// Tensor cores cut off the low bits. The `Quick` factor first adds half of the last place on average, and never a whole
// one. It is one instruction where cvt.rna is several, and it too keeps infinities, NaN and what needs no rounding.
template <bool Quick>
GANGLION_INLINE Word to_tf32(float value) {
  if constexpr (Quick) return __float_as_uint(value * (1 + 0.72F / 2048));
  Word bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
  return bits;
}

GANGLION_INLINE void add_rounded_fragment(float (&c)[4], Word a0, Word a1, Word a2, Word a3, Word b0, Word b1) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
      "%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
#endif
}

// The same with two values in bf16 in each word, and so with twice the depth.
GANGLION_INLINE void add_bf16_fragment(float (&c)[4], Word a0, Word a1, Word a2, Word a3, Word b0, Word b1) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
      "%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
#endif
}

template <bool Quick = false>
GANGLION_INLINE void add_fragment(float (&c)[4], float a0, float a1, float a2, float a3, float b0, float b1) {
  add_rounded_fragment(c, to_tf32<Quick>(a0), to_tf32<Quick>(a1), to_tf32<Quick>(a2), to_tf32<Quick>(a3),
                       to_tf32<Quick>(b0), to_tf32<Quick>(b1));
}

}  // namespace ganglion::kernels
