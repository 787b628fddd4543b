#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

struct AddBias {
  PerColumn<> bias;
  InOut<> values;

  GANGLION_INLINE void operator()(int row, int column) const { values(row, column) += bias(0, column); }
};
GANGLION_KERNEL(AddBias, Light, AddsRowVector<&AddBias::bias, &AddBias::values>, AllowsBf16)

struct Accumulate {
  In<> input;
  Sum<> total;

  GANGLION_INLINE void operator()(int row, int column) const { total.add(row, column, input(row, column)); }

  template <class Tracer>
  GANGLION_INLINE void trace(Tracer& tracer) const {
    tracer.add(total, tracer.load(input));
  }
};
GANGLION_KERNEL(Accumulate, Traceable, AllowsBf16)

enum class Operation { add, subtract, multiply, maximum, minimum, count };

struct Combine {
  In<> left;
  In<> right;
  Out<> output;
  Operation kind;

  GANGLION_INLINE void operator()(int row, int column) const {
    output(row, column) = value(left(row, column), right(row, column));
  }

  GANGLION_INLINE float value(float a, float b) const {
    switch (kind) {
      case Operation::subtract: return a - b;
      case Operation::multiply: return a * b;
      case Operation::maximum: return is_nan(b) ? b : at_least(a, b);
      case Operation::minimum: return is_nan(b) ? b : at_most(a, b);
      default: return a + b;
    }
  }
};
GANGLION_KERNEL(Combine, SwitchesOn<&Combine::kind>, AllowsBf16)

// The delta of one operand. A tie in a maximum or minimum is shared equally, as in PyTorch.
struct CombineBackward {
  In<> operand;
  In<> other;
  In<> output_delta;
  Sum<> operand_delta;
  Operation kind;
  int is_right;

  GANGLION_INLINE void operator()(int row, int column) const {
    operand_delta.add(row, column, output_delta(row, column) * derivative(operand(row, column), other(row, column)));
  }

  GANGLION_INLINE float derivative(float own, float rest) const {
    switch (kind) {
      case Operation::subtract: return is_right != 0 ? -1.0F : 1.0F;
      case Operation::multiply: return rest;
      case Operation::maximum: return 0.5F * (1 + sign(own - rest));
      case Operation::minimum: return 0.5F * (1 + sign(rest - own));
      default: return 1;
    }
  }
};
GANGLION_KERNEL(CombineBackward, SwitchesOn<&CombineBackward::kind>, AllowsBf16)

}  // namespace ganglion::kernels
