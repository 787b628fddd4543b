// Each cell completes a Recurrence, whose blocks must all be set by then.
#pragma once

#include "kernels/recurrent/lstm_cell.hpp"
#include "kernels/recurrent/plain_cell.hpp"
#include "tasks/layers/activation.hpp"
#include "tasks/recurrent/recurrence.hpp"

namespace ganglion::tasks {

struct LstmCell {
  kernels::LstmLayout layout;
  Flow state;
  BlockRef peepholes;  // zeros if it has none

  // Sequences.
  BlockRef gates;
  BlockRef state_before;

  // For the backward pass.
  BlockRef state_error;
  BlockRef peephole_sums;

  void complete(Recurrence& recurrence) const;
  void backward(Commands& commands, const Recurrence& recurrence, const BlockRef& passing_peepholes) const;
};

struct GruCell {
  BlockRef gates;
  BlockRef bypass_delta;

  void complete(Recurrence& recurrence) const;
};

struct PlainCell {
  kernels::PlainForm form;
  Activation activation;
  BlockRef points;
  BlockRef bypass_delta;

  void complete(Recurrence& recurrence) const;
};

}  // namespace ganglion::tasks
