#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// An index that is NaN, or no class, gives a row of NaN.
struct OneHot {
  In<> index;
  Out<> output;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float chosen = index(row, 0);
    const float elsewhere = is_index(chosen, columns) ? 0 : not_a_number();
    team.each(columns, [&](int i) { output(row, i) = static_cast<float>(i) == chosen ? 1 : elsewhere; });
  }
};
GANGLION_KERNEL(OneHot)

}  // namespace ganglion::kernels
