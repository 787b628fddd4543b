#pragma once

#include "kernels/core/kernel.hpp"
#include "kernels/core/philox.hpp"

namespace ganglion::kernels {

enum class Distribution { uniform, normal, bernoulli, integer, count };

// offset + scale × a standard draw. An integer lies below `scale`, and a Bernoulli draw is 1 with `probability`.
struct Draw {
  One<Long> key;
  One<Long> runs;
  Out<> output;
  int columns;
  Distribution kind;
  float offset;
  float scale;
  float probability;
  int first;  // the elements that other ranks draw before these

  GANGLION_INLINE void operator()(int row, int column) const {
    output(row, column) = offset + scaled(random_bits(*key, *runs, first + row * columns + column));
  }

  GANGLION_INLINE float scaled(RandomBits bits) const {
    switch (kind) {
      case Distribution::normal: return scale * unit_normal(bits);
      case Distribution::bernoulli: return unit_uniform(bits.x) < probability ? scale : 0;
      case Distribution::integer: return static_cast<float>(random_below(bits.x, static_cast<int>(scale)));
      default: return scale * unit_uniform(bits.x);
    }
  }
};
GANGLION_KERNEL(Draw, SwitchesOn<&Draw::kind>)

// Uniform values, of which four neighbours share the words of one count. On the CPU that takes a quarter of the time.
struct DrawUniform {
  One<Long> key;
  One<Long> runs;
  Out<> output;
  int columns;
  int first;  // the elements that other ranks draw before these

  GANGLION_INLINE void operator()(int row, int column) const {
    const auto element = static_cast<Word>(first + row * columns + column);
    const RandomBits bits = random_bits(*key, *runs, element / 4);
    output(row, column) =
        unit_uniform(element % 4 < 2 ? (element % 2 == 0 ? bits.x : bits.y) : (element % 2 == 0 ? bits.z : bits.w));
  }

#ifndef __CUDACC__
  GANGLION_INLINE void run_of_columns(int row, int column, int end) const {
    const int start = first + row * columns;
    for (; column < end && (start + column) % 4 != 0; ++column) (*this)(row, column);
    const int fours = (end - column) / 4;
    const Long own_key = *key;
    const Long run = *runs;
    float* values = &output(row, 0) + column;
#pragma omp simd
    for (int each = 0; each < fours; ++each) {
      const RandomBits bits = random_bits(own_key, run, Word((start + column) / 4 + each));
      values[4 * each] = unit_uniform(bits.x);
      values[4 * each + 1] = unit_uniform(bits.y);
      values[4 * each + 2] = unit_uniform(bits.z);
      values[4 * each + 3] = unit_uniform(bits.w);
    }
    for (column += 4 * fours; column < end; ++column) (*this)(row, column);
  }
#endif
};
GANGLION_KERNEL(DrawUniform, DoesRunsOfColumns)

}  // namespace ganglion::kernels
