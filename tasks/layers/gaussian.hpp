#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"

namespace ganglion::tasks {

struct Gaussian {
  Flow input;
  Flow noise;
  BlockRef generate;  // may be empty
  Flow output;
  BlockRef row_divergences;
  BlockRef divergence;
  float sigma;  // 0 if the input holds log-variances
  float divergence_weight;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
