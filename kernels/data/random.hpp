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

}  // namespace ganglion::kernels
