// What happens to a gradient before any optimiser sees it.
#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"

namespace ganglion::tasks {

// Adds one gradient's share to the squared norm of them all.
struct MeasureGradient {
  BlockRef gradient;
  BlockRef row_squares;
  BlockRef squared_norm;

  void execute(Commands& commands) const;
};

// A setting of 0 is off.
struct Regularization {
  float clip_norm = 0;
  float clip_value = 0;
  float l1 = 0;
  float l2 = 0;
  BlockRef squared_norm;

  bool is_off() const { return clip_norm == 0 && clip_value == 0 && l1 == 0 && l2 == 0; }
  void apply(Commands& commands, const Flow& weight, bool is_penalized) const;
};

}  // namespace ganglion::tasks
