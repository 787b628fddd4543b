#pragma once

#include "kernels/core/portable.hpp"

namespace ganglion::cpu {

enum class Vectors { baseline, avx2, avx512 };

inline Vectors widest_vectors() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("bmi")) return Vectors::baseline;
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) return Vectors::avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return Vectors::avx2;
#endif
  return Vectors::baseline;
}

template <int Width>
struct Floats {
  using Vector [[gnu::vector_size(4 * Width)]] = float;

  // Unlike memcpy, these let GCC keep a vector of 32 bytes whole and in a register.
  GANGLION_INLINE static void load(Vector& into, const float* from) {
    into = *reinterpret_cast<const Unaligned*>(from);
  }
  GANGLION_INLINE static void store(float* to, const Vector& values) { *reinterpret_cast<Unaligned*>(to) = values; }

 private:
  using Unaligned [[gnu::vector_size(4 * Width), gnu::aligned(4), gnu::may_alias]] = float;
};

}  // namespace ganglion::cpu
