#pragma once

namespace ganglion::cpu {

enum class Vectors { baseline, avx2, avx512 };

inline Vectors widest_vectors() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) return Vectors::avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return Vectors::avx2;
#endif
  return Vectors::baseline;
}

template <int Width>
struct Floats {
  using Vector [[gnu::vector_size(4 * Width)]] = float;
};

}  // namespace ganglion::cpu
