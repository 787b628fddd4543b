#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"

namespace ganglion::tasks {

// With both cut into `rows`, each row of the output takes the input's values from `first` on, as many as it holds.
struct Slice {
  Flow input;
  Flow output;
  int rows;
  int first;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
