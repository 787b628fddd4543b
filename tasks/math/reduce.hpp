#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"
#include "kernels/math/reduce.hpp"

namespace ganglion::tasks {

// Each value of the output stands for an equal part of the input.
struct Reduce {
  kernels::Reduction reduction;
  Flow input;
  Flow output;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

// Swaps the first axis with all the others.
struct SwapBatchAxis {
  Flow input;
  Flow output;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
