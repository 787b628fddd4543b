#pragma once

#include "engine/commands.hpp"
#include "engine/flow.hpp"
#include "kernels/activate.hpp"

namespace ganglion::tasks {

struct Activation {
  enum class Form { curve, softmax, log_softmax };

  Form form = Form::curve;
  kernels::Curve curve = kernels::Curve::identity;
  float slope = 0;

  bool is_identity() const { return form == Form::curve && curve == kernels::Curve::identity; }
};

struct ActivationForward {
  Activation activation;
  BlockRef input;
  BlockRef output;

  void execute(Commands& commands) const;
};

struct ActivationBackward {
  Activation activation;
  Flow input;
  Flow output;

  void execute(Commands& commands) const;
};

}  // namespace ganglion::tasks
