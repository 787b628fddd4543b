#pragma once

#include "tasks/recurrent/recurrence.hpp"

namespace ganglion::tasks {

// The recurrence's own product gives the two gates, and the candidate needs a second one in each time step.
struct ClassicGruCell {
  bool by_sigmoid;
  Flow weights;

  // Sequences.
  Flow input;
  BlockRef gates;
  BlockRef candidates;
  BlockRef all_gated;

  // Of the current time step.
  Flow gated;
  Flow product;
  BlockRef whole_delta;
  BlockRef bypass_delta;

  void complete(Recurrence& recurrence) const;

  // After the recurrence's backward pass.
  void find_weight_delta(Commands& commands) const;
};

}  // namespace ganglion::tasks
