#pragma once

#include <array>

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"
#include "kernels/math/elementwise.hpp"

namespace ganglion::tasks {

struct Apply {
  kernels::Function function;
  std::array<Flow, 3> arguments;  // in the output's shape, or empty
  kernels::Constants constants;
  Flow output;

  bool passes_gradient(int argument) const;
  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
