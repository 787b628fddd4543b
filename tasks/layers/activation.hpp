#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"
#include "kernels/layers/activation.hpp"

namespace ganglion::tasks {

struct Activation {
  enum class Form { elementwise, softmax, log_softmax };

  Form form = Form::elementwise;
  kernels::ActivationKind kind = kernels::ActivationKind::identity;
  float slope = 0;

  bool is_identity() const { return form == Form::elementwise && kind == kernels::ActivationKind::identity; }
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
