// Philox 4x32-10 as cuRAND defines it. Numbers are counted, not drawn, so a seed means the same on every executor.
#pragma once

#include "kernels/core/portable.hpp"

#if defined(__CUDACC__) && !defined(__CUDACC_RTC__)
#include <curand_kernel.h>
#endif

namespace ganglion::kernels {

struct RandomBits {
  Word x, y, z, w;
};

GANGLION_INLINE Word low_word(unsigned long long value) { return static_cast<Word>(value); }
GANGLION_INLINE Word high_word(unsigned long long value) { return static_cast<Word>(value >> 32U); }

GANGLION_INLINE RandomBits philox(RandomBits counter, Word key_low, Word key_high) {
#if defined(__CUDACC__) && !defined(__CUDACC_RTC__)
  const uint4 bits = curand_Philox4x32_10({counter.x, counter.y, counter.z, counter.w}, {key_low, key_high});
  return {bits.x, bits.y, bits.z, bits.w};
#else
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
  for (int round = 0; round < 10; ++round) {
    const unsigned long long first = 0xD2511F53ULL * counter.x;
    const unsigned long long second = 0xCD9E8D57ULL * counter.z;
    counter = {high_word(second) ^ counter.y ^ key_low, low_word(second), high_word(first) ^ counter.w ^ key_high,
               low_word(first)};
    key_low += 0x9E3779B9U;
    key_high += 0xBB67AE85U;
  }
  return counter;
#endif
}

// `key` comes from the seed and the node's address, and `run` counts the node's runs.
GANGLION_INLINE RandomBits random_bits(Long key, Long run, Long element) {
  return philox({low_word(element), high_word(element), low_word(run), high_word(run)}, low_word(key), high_word(key));
}

// In [0, 1), and exact.
GANGLION_INLINE float unit_uniform(Word bits) { return static_cast<float>(static_cast<int>(bits >> 8U)) * 0x1p-24F; }

GANGLION_INLINE float unit_normal(RandomBits bits) {
  return sqrtf(-2 * logf(1 - unit_uniform(bits.x))) * cosf(2 * pi * unit_uniform(bits.y));
}

// In [0, count).
GANGLION_INLINE int random_below(Word bits, int count) {
  return static_cast<int>(high_word(static_cast<unsigned long long>(bits) * static_cast<Word>(count)));
}

}  // namespace ganglion::kernels
