#pragma once

#include "kernels/core/control.hpp"

namespace ganglion::kernels {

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

}  // namespace ganglion::kernels
