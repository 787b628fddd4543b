#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"

namespace ganglion::tasks {

// output [rows, columns] = left [rows, depth] × right [depth, columns], which may be stored transposed.
struct MatMul {
  Flow left;
  Flow right;
  bool transposed;
  Flow output;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

// The same for each matrix of a stack. All blocks have the same rank, and an axis of length one is broadcast.
struct BatchedMatMul {
  static constexpr int most_batch_axes = 3;

  struct Factor {
    Flow flow;
    BlockRef gradients;  // one for each use of a matrix, if the factor is broadcast and has a delta
  };

  Factor left;
  Factor right;
  bool transposed;
  Flow output;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
