#pragma once

#include "engine/ir/commands.hpp"
#include "kernels/data/random.hpp"

namespace ganglion::tasks {

struct RandomStream {
  BlockRef key;
  BlockRef runs;
  int first = 0;  // element
};

// See kernels::Draw for the settings.
struct Draw {
  RandomStream stream;
  BlockRef output;
  kernels::Distribution distribution;
  float offset = 0;
  float scale = 1;
  float probability = 0;

  void execute(Commands& commands) const;
};

// While learning, zeroes a share of the values and scales the rest up to keep their mean.
struct DropoutForward {
  RandomStream stream;
  BlockRef input;
  BlockRef mask;
  BlockRef output;
  float rate;

  void execute(Commands& commands) const;
};

}  // namespace ganglion::tasks
