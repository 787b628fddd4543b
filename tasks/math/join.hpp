#pragma once

#include <vector>

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"
#include "kernels/math/join.hpp"

namespace ganglion::tasks {

struct CombineForward {
  kernels::Operation operation;
  BlockRef left;
  BlockRef right;
  BlockRef output;

  void execute(Commands& commands) const;
};

struct CombineBackward {
  kernels::Operation operation;
  Flow left;
  Flow right;
  BlockRef output_delta;

  void execute(Commands& commands) const;
};

// Sets the rows of the parts side by side.
struct ConcatForward {
  std::vector<Flow> parts;
  BlockRef output;

  void execute(Commands& commands) const;
};

struct ConcatBackward {
  std::vector<Flow> parts;
  BlockRef output_delta;

  void execute(Commands& commands) const;
};

}  // namespace ganglion::tasks
