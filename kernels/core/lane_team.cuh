// A small team for a row, as in a resident kernel: up to a warp of neighbouring threads.
#pragma once

#include "kernels/core/portable.hpp"

namespace ganglion::kernels {

// `lanes` is a constant wherever a team is made, so every loop here unrolls.
struct LaneTeam {
  int lanes;
  int lane;
  Word mask;
  int slots = 0;     // if there are any, a lane indexes its own values by them, and has its own copy of a single value
  Word present = 0;  // a bit for each slot that holds a value

  template <class Body>
  GANGLION_INLINE void each(int count, Body body) const {
    if (slots > 0) {
#pragma unroll 32
      for (int slot = 0; slot < slots; ++slot) {
        if ((present >> slot & 1U) != 0) body(slot);
      }
      return;
    }
#pragma unroll 32
    for (int first = 0; first < count; first += lanes) {
      if (first + lanes <= count || first + lane < count) body(first + lane);
    }
  }

  template <class Body>
  GANGLION_INLINE void once(Body body) const {
    if (lane == 0 || slots > 0) body();
  }

  GANGLION_INLINE void wait() const {
    if (lanes > 1) __syncwarp(mask);
  }

  template <class Term, class Join>
  GANGLION_INLINE float reduce(int count, float value, Term term, Join join) const {
    each(count, [&](int i) { value = join(value, term(i)); });
#pragma unroll
    for (int gap = 16; gap > 0; gap /= 2) {
      if (gap < lanes) value = join(value, __shfl_xor_sync(mask, value, gap));
    }
    return value;
  }
};

}  // namespace ganglion::kernels
