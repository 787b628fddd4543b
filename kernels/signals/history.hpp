// Kernels that carry values from run to run.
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

// The slot that a ring of `length` blocks gives out and then overwrites in this run.
struct TakeFromRing {
  Table<> ring;
  One<Long> slot;
  Out<> output;
  int rows;
  int columns;

  GANGLION_INLINE void operator()(int row, int column) const {
    output(row, column) = ring[(*slot * rows + row) * columns + column];
  }
};
GANGLION_KERNEL(TakeFromRing)

// Moves a copy towards the weights that it follows at every `period`-th run, and takes them whole at the first.
struct Follow {
  In<> leader;
  One<Long> runs;
  InOut<> copy;
  float rate;
  int period;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float share = *runs == 0 ? 1 : *runs % period == 0 ? rate : 0;
    copy(row, column) =
        share == 1 ? leader(row, column) : copy(row, column) + share * (leader(row, column) - copy(row, column));
  }
};
GANGLION_KERNEL(Follow)

}  // namespace ganglion::kernels
