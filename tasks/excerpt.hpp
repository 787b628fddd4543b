#pragma once

#include "engine/commands.hpp"
#include "engine/flow.hpp"

namespace ganglion::tasks {

// The output takes each sample's values from `first` on, as many as it holds.
struct Excerpt {
  Flow input;
  Flow output;
  int first;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
