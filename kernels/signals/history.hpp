#pragma once

#include "kernels/core/control.hpp"

namespace ganglion::kernels {

// A row of the queue holds `length` rows of the input, the oldest first. A reset fills it with zeros before the push.
struct Push {
  In<> input;
  Table<> reset;
  InOut<> queue;
  int length;
  int reset_stride;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const bool clears = reset && is_raised(reset[row * reset_stride]);
    team.each(columns, [&](int i) {
      for (int slot = 1; slot < length; ++slot)
        queue(row, (slot - 1) * columns + i) = clears ? 0 : queue(row, slot * columns + i);
      queue(row, (length - 1) * columns + i) = input(row, i);
    });
  }
};
GANGLION_KERNEL(Push)

}  // namespace ganglion::kernels
