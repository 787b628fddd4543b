// What kernels need whose work is a few events among many zeros. Whole numbers add up exactly in any order, so these
// atomics keep a run repeatable.
#pragma once

#include "kernels/core/portable.hpp"

#ifndef __CUDACC__
#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>
#ifdef __x86_64__
#include <emmintrin.h>
#endif
#endif

namespace ganglion::kernels {

constexpr int word_bits = 32;

GANGLION_INLINE constexpr int words_for(int bits) { return (bits + word_bits - 1) / word_bits; }

// Returns the value before.
GANGLION_INLINE int atomic_increment(int& counter) {
#ifdef __CUDACC__
  return atomicAdd(&counter, 1);
#else
  return __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
#endif
}

GANGLION_INLINE void atomic_or(int& word, Word bits) {
#ifdef __CUDACC__
  atomicOr(&word, static_cast<int>(bits));
#else
  __atomic_fetch_or(&word, static_cast<int>(bits), __ATOMIC_RELAXED);
#endif
}

// Takes the lowest bit that is set out of `bits`, and returns its number.
GANGLION_INLINE int take_lowest_bit(Word& bits) {
#ifdef __CUDACC__
  const int number = __ffs(static_cast<int>(bits)) - 1;
#else
  const int number = __builtin_ctz(bits);
#endif
  bits &= bits - 1;
  return number;
}

// The first place from `first` to `end` for which `is_below` is false. It is true for all places before that one.
template <class Test>
GANGLION_INLINE int partition_point(int first, int end, Test is_below) {
  while (first < end) {
    const int middle = first + (end - first) / 2;
    if (is_below(middle)) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

#ifndef __CUDACC__

// A bit for each of up to 32 values that equals zero. It has no branch, since spikes cannot be predicted.
template <class T>
GANGLION_INLINE Word zero_bits(const T* values, int count) {
#ifdef __x86_64__
  // Left to the compiler, this takes three times as long.
  const auto load = [&](int i) { return _mm_loadu_ps(reinterpret_cast<const float*>(values + i)); };
  const auto four = [&](int i) {
    if constexpr (std::is_same_v<T, float>) return _mm_castps_si128(_mm_cmpeq_ps(load(i), _mm_setzero_ps()));
    __m128 words = load(i);
    if constexpr (sizeof(T) == 8)
      words = _mm_or_ps(_mm_shuffle_ps(words, load(i + 2), 0x88), _mm_shuffle_ps(words, load(i + 2), 0xDD));
    return _mm_cmpeq_epi32(_mm_castps_si128(words), _mm_setzero_si128());
  };
  const auto sixteen = [&](int i) -> Word {
    if constexpr (sizeof(T) == 1)
      return _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_castps_si128(load(i)), _mm_setzero_si128()));
    return _mm_movemask_epi8(
        _mm_packs_epi16(_mm_packs_epi32(four(i), four(i + 4)), _mm_packs_epi32(four(i + 8), four(i + 12))));
  };
  if (count >= word_bits) return sixteen(0) | sixteen(16) << 16U;
#endif
  Word bits = 0;
  for (int i = 0; i < std::min(count, word_bits); ++i) bits |= values[i] == 0 ? 1U << i : 0;
  return bits;
}

// Calls `body(i)` for each i from `first` to `end` whose value is zero, or is not, in no particular order. Words with
// bits left go back into a queue, so that no loop ends where the processor does not expect it.
template <bool IsZero, class T, class Body>
GANGLION_INLINE void each_where(const T* values, int first, int end, Body body) {
  struct Found {
    Word bits;
    int first;
  };
  constexpr int most_words = 128;
  std::array<Found, most_words> queue;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  while (first < end) {
    int count = 0;
    for (const int stop = first + std::min(most_words * word_bits, end - first); first < stop; first += word_bits) {
      Word bits = zero_bits(values + first, stop - first);
      if (!IsZero) bits ^= stop - first < word_bits ? (1U << (stop - first)) - 1 : ~0U;
      queue[count] = {bits, first};
      count += bits != 0 ? 1 : 0;
    }
    while (count > 0) {
      for (int i = 0, words = std::exchange(count, 0); i < words; ++i) {
        Found found = queue[i];
        body(found.first + take_lowest_bit(found.bits));
        queue[count] = found;
        count += found.bits != 0 ? 1 : 0;
      }
    }
  }
}

// For values of which hardly any is not zero, as with spikes.
template <class T, class Body>
GANGLION_INLINE void each_nonzero(const T* values, int first, int end, Body body) {
  constexpr int group = 128;
  for (; first < end; first += group) {
    const int count = std::min(group, end - first);
    if (count == group) {
      Word any = 0;
#pragma GCC unroll 16
      for (int i = 0; i < group; ++i) any |= std::bit_cast<Word>(values[first + i]);
      if (any == 0) continue;
    }
    each_where<false>(values, first, first + count, body);
  }
}

#endif

}  // namespace ganglion::kernels
