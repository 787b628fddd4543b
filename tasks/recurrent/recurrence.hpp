// The loop over time that every recurrent layer shares. The input's product is made beforehand for all time steps. Each
// time step then multiplies the hidden state by the recurrent weights, and hands that to the cell.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/model/flow.hpp"
#include "tasks/layers/normalization.hpp"

namespace ganglion::tasks {

// A sequence has a row for each sample, with its time steps side by side. A vector is a sequence of one time step.
struct Recurrence {
  using Cell = std::function<void(Commands&)>;

  int batch;
  int steps;
  int cells;
  int gates;       // the rows of the weights
  bool stateful;   // the state lasts from step to step, and so does its gradient within a window
  BlockRef reset;  // may be empty
  Flow weights;
  Flow bias;  // may be empty
  BlockRef ones;

  // Of the current time step.
  Flow hidden;
  Flow product;

  // Sequences.
  Flow input;
  Flow output;
  BlockRef hidden_before;
  BlockRef product_deltas;  // the same block as input.delta if the cell only adds the two

  // Between the product and the cell, with the statistics of each time step.
  struct Norm {
    BatchNorm task;
    BlockRef all_normalized;
    BlockRef all_inverse_deviation;
  };
  std::optional<Norm> norm;

  // What a cell adds.
  std::vector<BlockRef> states;
  std::vector<BlockRef> state_deltas;
  Cell forward_cell;   // from cell_input().value and input to hidden.value
  Cell backward_cell;  // from output.delta and hidden.delta to cell_input().delta, and input.delta if that is its own

  const Flow& cell_input() const { return norm ? norm->task.output : product; }

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;

  // Zeroes the rows whose reset is raised.
  void reset_rows(Commands& commands, const BlockRef& block) const;
};

}  // namespace ganglion::tasks
