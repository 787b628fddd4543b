// Tasks on padded sequences, [batch, time, features], with a length for each.
#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"

namespace ganglion::tasks {

// Notes the first run in which a length is negative, a fraction or NaN.
struct CheckLengths {
  BlockRef lengths;
  BlockRef are_sound;
  BlockRef runs;
  BlockRef failed_run;

  void execute(Commands& commands) const;
};

struct LastCountedStep {
  Flow input;
  BlockRef lengths;
  Flow output;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

struct ReverseCountedSteps {
  Flow input;
  BlockRef lengths;
  Flow output;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

// A copy with zeros or NaN in the place of the padding.
struct CountedSteps {
  Flow input;
  BlockRef lengths;
  Flow output;
  int steps;
  bool pads_with_nan = false;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

// Gives `state`, [batch, features], the value that it had at each sequence's own end.
struct RewindState {
  BlockRef before;  // the state before each time step
  BlockRef lengths;
  BlockRef state;

  void execute(Commands& commands) const;
};

}  // namespace ganglion::tasks
