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

}  // namespace ganglion::tasks
