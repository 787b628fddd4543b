#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"
#include "kernels/losses/loss.hpp"

namespace ganglion::tasks {

struct LossForward {
  kernels::LossTerm term;
  float threshold;
  BlockRef input;
  BlockRef target;
  BlockRef row_losses;
  BlockRef value;
  BlockRef known_rows;  // empty if every row has a target

  void execute(Commands& commands) const;
};

struct LossBackward {
  kernels::LossTerm term;
  float threshold;
  Flow input;
  Flow target;

  void execute(Commands& commands) const;
};

// For a target that rows may lack. It counts the known rows anew, so that a window has no more to keep.
struct MaskedLossBackward {
  LossBackward loss;
  BlockRef known_rows;
  BlockRef row_weight;
  Ranks* ranks;
  BlockRef count;  // only with ranks

  void execute(Commands& commands) const;
};

struct AverageOverRanks {
  Ranks* ranks;
  BlockRef totals;
  BlockRef counts;
  BlockRef total;
  BlockRef count;
  BlockRef average;

  void execute(Commands& commands) const;
};

struct MeasureAccuracy {
  bool by_class;   // else each value is a question of yes or no
  float boundary;  // between no and yes
  BlockRef input;
  BlockRef target;
  BlockRef hits;
  BlockRef questions;
  BlockRef accuracy;

  void execute(Commands& commands) const;
};

}  // namespace ganglion::tasks
