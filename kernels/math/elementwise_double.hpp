// The steps of a formula that follow from `step`, which a float could count only to 2^24.
#pragma once

#include "kernels/math/doubles.hpp"
#include "kernels/math/elementwise.hpp"

namespace ganglion::kernels {

// For the others, the argument's nearest float is as good.
GANGLION_INLINE bool has_double_form(Function kind) {
  return (kind > Function::identity && kind <= Function::cos) || (kind >= Function::floor && kind <= Function::unequal);
}

GANGLION_INLINE double double_value(Function kind, double a, double b, double c) {
  switch (kind) {
    case Function::remainder: return with_sign_of(b, fmod(a, b));
    case Function::pow: return pow(a, b);
    case Function::min: return a > b || is_nan(static_cast<float>(b)) ? b : a;
    case Function::max: return a < b || is_nan(static_cast<float>(b)) ? b : a;
    case Function::where: return a > 0.5 ? b : c;
    case Function::abs: return fabs(a);
    case Function::sqrt: return sqrt(a);
    case Function::exp: return exp(a);
    case Function::log: return log(a);
    case Function::sin: return sin(a);
    case Function::cos: return cos(a);
    case Function::floor: return floor(a);
    case Function::ceil: return ceil(a);
    case Function::round: return rint(a);
    default: return operator_value(kind, a, b);
  }
}

// An argument is a block of doubles, or else one of floats, or else its constant.
struct ApplyDouble {
  In<Long> double_a;
  In<Long> double_b;
  In<Long> double_c;
  In<> a;
  In<> b;
  In<> c;
  Out<> output;
  Out<Long> double_output;  // may be empty
  Function function;
  DoubleArgument constant_a;
  DoubleArgument constant_b;
  DoubleArgument constant_c;

  GANGLION_INLINE void operator()(int row, int column) const {
    const auto argument = [&](In<Long> doubles, In<> floats, DoubleArgument constant) -> double {
      return doubles ? double_of(doubles(row, column)) : floats ? floats(row, column) : constant.value();
    };
    const double result = double_value(function, argument(double_a, a, constant_a), argument(double_b, b, constant_b),
                                       argument(double_c, c, constant_c));
    output(row, column) = static_cast<float>(result);
    if (double_output) double_output(row, column) = bits_of(result);
  }
};
GANGLION_KERNEL(ApplyDouble)

// A node's number of earlier runs.
struct CountRuns {
  InOut<Long> runs;
  Out<> before;
  Out<Long> double_before;  // may be empty

  GANGLION_INLINE void operator()(int row, int column) const {
    const Long count = runs(row, column)++;
    before(row, column) = static_cast<float>(count);
    if (double_before) double_before(row, column) = bits_of(static_cast<double>(count));
  }
};
GANGLION_KERNEL(CountRuns)

}  // namespace ganglion::kernels
