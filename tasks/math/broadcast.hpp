#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"

namespace ganglion::tasks {

// By NumPy's rules, for up to four axes. It also takes the doubles of kernels::ApplyDouble.
struct Broadcast {
  Flow input;
  Flow output;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
