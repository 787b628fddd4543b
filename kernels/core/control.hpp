// The kernels that decide when a network updates, and keep its steps until then.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

constexpr float raised_above = 0.5F;

GANGLION_INLINE bool is_raised(float signal) { return signal > raised_above; }

struct CountWindow {
  InOut<Long> filled;
  Out<Long> slot;
  Out<> due;
  int window;

  GANGLION_INLINE void operator()(int row, int column) const {
    const auto now = static_cast<Word>(filled(row, column)) % Word(window);
    slot(row, column) = now;
    filled(row, column) = (now + 1) % Word(window);
    due(row, column) = now + 1 == Word(window) ? 1 : 0;
  }
};
GANGLION_KERNEL(CountWindow)

// Whether a signal is as wanted, and the conditions before it were met too.
struct Require {
  In<> signal;
  In<> so_far;  // may be empty
  Out<> met;
  Out<> unmet;
  int raised;

  GANGLION_INLINE void operator()(int row, int column) const {
    const bool holds = is_raised(signal(row, column)) == (raised != 0) && (!so_far || is_raised(so_far(row, column)));
    met(row, column) = holds ? 1 : 0;
    unmet(row, column) = holds ? 0 : 1;
  }
};
GANGLION_KERNEL(Require)

// Copies a block into its slot of a temporal block.
struct Keep {
  In<> input;
  One<Long> slot;
  Store<> past;
  int rows;
  int columns;

  GANGLION_INLINE void operator()(int row, int column) const {
    past[(*slot * rows + row) * columns + column] = input(row, column);
  }
};
GANGLION_KERNEL(Keep)

}  // namespace ganglion::kernels
