#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"

namespace ganglion::tasks {

struct Embedding {
  BlockRef indices;
  Flow weights;
  Flow output;

  // The lists of kernels::LinkUses. Without them each symbol searches the batch.
  BlockRef first_use;
  BlockRef next_use;

  static bool needs_lists(int symbols, int uses);

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;

  // Plain SGD that reads no `weights.delta`, so that this is left out unless it is observed. It needs the lists, and
  // `gradients` in the output's shape.
  void descend(Commands& commands, const BlockRef& rate, const BlockRef& gradients) const;
};

}  // namespace ganglion::tasks
