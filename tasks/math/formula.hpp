// The differentiable steps that formulas are made of.
#pragma once

#include <array>

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"
#include "kernels/math/elementwise.hpp"
#include "kernels/math/reduce.hpp"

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

// By NumPy's rules, for up to four axes. It also takes the doubles of kernels::ApplyDouble.
struct Broadcast {
  Flow input;
  Flow output;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

// Each value of the output stands for an equal part of the input.
struct Summarize {
  kernels::Summary summary;
  Flow input;
  Flow output;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

// Swaps the first axis with all the others.
struct Transpose {
  Flow input;
  Flow output;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

// output [rows, columns] = left [rows, depth] × right [depth, columns], which may be stored transposed.
struct Product {
  Flow left;
  Flow right;
  bool transposed;
  Flow output;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
