// The commands that the CPU runs in loops of the engine's own, and not through a kernel's body.
#pragma once

#include <array>

#include "engine/ir/command.hpp"

namespace ganglion::cpu {

// Such loops take a view for each operand of a Convolve or a BandSum, in their order, and then the action itself.
template <class Action>
struct LoopArguments {
  std::array<kernels::InOut<>, 4> views;
  Action action;
  int rows;
  int columns;
  int operands;
};

// A region is one band, or for the gradient of the weights one band's `taps_together` taps.
CpuLoops convolution_loops(const Convolve& convolve);
int taps_together(const Convolution& shape);

CpuLoops band_sum_loops();

// They take the kernel's own arguments. A region is whole rows.
CpuLoops attention_loops(bool is_backward);

}  // namespace ganglion::cpu
