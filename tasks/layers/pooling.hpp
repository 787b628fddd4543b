#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"

namespace ganglion::tasks {

struct Pooling {
  kernels::Window window;
  Flow input;
  Flow output;
  BlockRef winners;  // empty for an average

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
