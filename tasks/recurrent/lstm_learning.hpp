// The two ways in which an LSTM learns.
#pragma once

#include "tasks/recurrent/cells.hpp"

namespace ganglion::tasks {

struct LstmThroughTime {
  Recurrence recurrence;
  LstmCell cell;
  BlockRef peephole_delta;  // may be empty
  BlockRef ones;            // one for each sample

  void forward(Commands& commands) const { recurrence.forward(commands); }
  void backward(Commands& commands) const;
};

// It finds the gradient of the input's weights too, so their layer must not.
struct LstmInRealTime {
  struct Traced {
    BlockRef weight_delta;
    BlockRef source;  // what the weights multiply
    BlockRef traces;
    bool of_peepholes = false;
    bool of_bias = false;
  };

  Recurrence recurrence;
  LstmCell cell;
  std::vector<Traced> weights;
  BlockRef no_peepholes;  // zeros, since no gradient passes one
  BlockRef input_weights;
  BlockRef input_delta;  // may be empty
  BlockRef decay;        // of the traces, [batch, 3, cells]
  BlockRef gain;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
