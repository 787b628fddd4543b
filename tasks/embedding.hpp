#pragma once

#include "engine/commands.hpp"
#include "engine/flow.hpp"

namespace ganglion::tasks {

struct Embedding {
  BlockRef indices;
  Flow weights;
  Flow output;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
