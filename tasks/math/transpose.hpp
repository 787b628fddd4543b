#pragma once

#include <vector>

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"

namespace ganglion::tasks {

// Puts the axes of each sample in another order, and can run the first of them backwards.
struct Permute {
  static constexpr std::size_t most_axes = 5;

  Flow input;
  Flow output;
  Shape order;                  // for each axis of the output's sample, that of the input's
  bool reverses_first = false;  // only if the order stays

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
