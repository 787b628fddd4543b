#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"
#include "kernels/losses/weighted_loss.hpp"

namespace ganglion::tasks {

struct WeightedLoss {
  kernels::LossTerm term;
  float threshold;
  Flow input;
  Flow target;
  float smoothing;
  bool counts_class;  // the divisor sums the weights of the rows' classes
  BlockRef class_weights;
  float weight_of_no;
  BlockRef weights;         // empty if the rows weigh the same
  BlockRef spread_weights;  // only if a weight stands for several rows
  BlockRef factors;
  BlockRef counts;
  BlockRef row_losses;
  BlockRef value;
  BlockRef scale;
  Ranks* ranks;
  BlockRef count;  // only with ranks

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
