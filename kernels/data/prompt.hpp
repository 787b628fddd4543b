#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// The codes of a prompt, one for each run, and after them the input.
struct EmitPrompt {
  Table<> prompt;
  One<Long> runs;
  In<> input;
  Out<> output;
  int length;

  GANGLION_INLINE void operator()(int row, int column) const {
    output(row, column) = *runs < length ? prompt[*runs] : input(row, column);
  }
};
GANGLION_KERNEL(EmitPrompt)

}  // namespace ganglion::kernels
