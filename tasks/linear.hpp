// output = input × weightsᵀ + bias, for each row.
#pragma once

#include "engine/commands.hpp"
#include "engine/flow.hpp"

namespace ganglion::tasks {

struct LinearForward {
  BlockRef input;
  BlockRef weights;
  BlockRef bias;  // may be empty
  BlockRef output;

  void execute(Commands& commands) const;
};

struct LinearBackward {
  Flow input;
  Flow weights;
  BlockRef bias_delta;
  BlockRef ones;  // one for each row: the bias's gradient is a product too
  BlockRef output_delta;

  void execute(Commands& commands) const;
};

}  // namespace ganglion::tasks
