// Compiles `Microkernel::run<Width, Across>` once for each instruction set. Six rows of `Across` vectors fill its
// registers.
#pragma once

#include "engine/cpu/gemm/vectors.hpp"

namespace ganglion::cpu {

// Each microkernel is a function of its own, since together they would spill their registers.
template <class Microkernel, class Operands, class Part>
[[gnu::flatten]] void with_baseline(const Operands& operands, Part part) {
  Microkernel::template run<4, 2>(operands, part);
}

#ifdef __x86_64__
template <class Microkernel, class Operands, class Part>
[[gnu::flatten, gnu::target("avx2,fma,bmi")]] void with_avx2(const Operands& operands, Part part) {
  Microkernel::template run<8, 2>(operands, part);
}

template <class Microkernel, class Operands, class Part>
[[gnu::flatten, gnu::target("avx512f,avx512dq,avx512bw,avx512vl,fma,bmi")]] void with_avx512(const Operands& operands,
                                                                                             Part part) {
  Microkernel::template run<16, 4>(operands, part);
}
#endif

template <class Microkernel, class Operands, class Part>
void with_vectors(const Operands& operands, Part part, [[maybe_unused]] Vectors vectors) {
#ifdef __x86_64__
  if (vectors == Vectors::avx512) return with_avx512<Microkernel>(operands, part);
  if (vectors == Vectors::avx2) return with_avx2<Microkernel>(operands, part);
#endif
  with_baseline<Microkernel>(operands, part);
}

}  // namespace ganglion::cpu
