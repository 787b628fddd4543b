// The derivatives of the functions that go value by value. An Expression evaluates this table on floats, and equations
// evaluate it on terms.
#pragma once

#include "kernels/math/elementwise.hpp"

namespace ganglion::kernels {

GANGLION_INLINE bool has_derivative(Function kind, int by) {
  return kind == Function::spike || (kind < Function::sign && (kind != Function::where || by > 0));
}

// Of y = kind(a, b, c) by its argument 0, 1 or 2. `of(function, ...)` applies a function to values or numbers.
template <class Value, class Applier>
GANGLION_INLINE Value function_derivative(Function kind, int by, Value a, Value b, Value y, Applier of) {
  using F = Function;
  switch (kind) {
    case F::negate: return of(F::identity, -1.0F);
    case F::subtract: return of(F::identity, by == 0 ? 1.0F : -1.0F);
    case F::multiply: return by == 0 ? b : a;
    case F::divide: return by == 0 ? 1.0F / b : -y / b;
    case F::remainder: return by == 0 ? of(F::identity, 1.0F) : -of(F::floor, a / b);
    case F::pow:
      return by == 0 ? of(F::chain, b, of(F::pow, a, -1.0F + b))
                     : of(F::where, of(F::equal, a, 0.0F), 0.0F, y * of(F::log, a));
    case F::min:
    case F::max: return 0.5F * (1.0F + of(F::sign, (by == 0) == (kind == F::max) ? a - b : b - a));
    case F::where: return of(F::where, a, truth(by == 1), truth(by != 1));
    case F::abs: return of(F::sign, a);
    case F::sqrt: return 0.5F / y;
    case F::exp: return y;
    case F::expm1: return of(F::exp, a);
    case F::log: return 1.0F / a;
    case F::log1p: return 1.0F / (1.0F + a);
    case F::sin: return of(F::cos, a);
    case F::cos: return -of(F::sin, a);
    case F::tanh: return 1.0F - y * y;
    case F::sigmoid: return y * (1.0F - y);
    case F::erf: return 1.1283792F * of(F::exp, -(a * a));
    case F::atan2: return (by == 0 ? b : -a) / (a * a + b * b);
    case F::spike: {
      const Value root = 1.0F + 10.0F * of(F::abs, a);
      return 1.0F / (root * root);
    }
    default: return of(F::identity, 1.0F);
  }
}

struct OnFloats {
  GANGLION_INLINE float operator()(Function kind, float a, float b = 0, float c = 0) const {
    return function_value(kind, a, b, c);
  }
};

// A delta of zero stays zero, so that the side of a `where` that was not taken may be NaN.
struct ApplyBackward {
  In<> a;
  In<> b;
  In<> output;
  In<> output_delta;
  Sum<> argument_delta;
  Function function;
  Constants constants;
  int by;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float delta = output_delta(row, column);
    const float slope = function_derivative(function, by, a ? a(row, column) : constants.a,
                                            b ? b(row, column) : constants.b, output(row, column), OnFloats{});
    argument_delta.add(row, column, delta == 0 ? 0 : delta * slope);
  }
};
GANGLION_KERNEL(ApplyBackward, Pointwise)

}  // namespace ganglion::kernels
