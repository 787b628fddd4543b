#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"

namespace ganglion::tasks {

// output = input × weightsᵀ + bias, for each row.
struct Linear {
  Flow input;
  Flow weights;
  Flow bias;  // may be empty
  Flow output;
  BlockRef ones;       // one for each row: the bias's gradient is a product too
  int first_unit = 0;  // of the weights and the bias, if the output takes only some

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
