// The steps of a formula. An argument without a block is its constant.
#pragma once

#include "kernels/core/control.hpp"
#include "kernels/math/poisson.hpp"

namespace ganglion::kernels {

enum class Function {
  // These have derivatives.
  identity,
  negate,
  add,
  subtract,
  multiply,
  divide,
  remainder,
  pow,
  min,
  max,
  where,
  abs,
  sqrt,
  exp,
  log,
  sin,
  cos,
  tanh,
  sigmoid,
  atan2,
  expm1,
  log1p,
  erf,
  // These are flat wherever they are continuous.
  sign,
  floor,
  ceil,
  round,
  less,
  at_most,
  equal,
  unequal,
  both,
  either,
  inverse,
  spike,    // a step, to which equations give a surrogate derivative
  poisson,  // of a mean and a uniform draw
  chain,    // a delta times a slope, where a delta of zero stays zero
  count
};

GANGLION_INLINE float truth(bool holds) { return holds ? 1.0F : 0.0F; }

// The conditional operator, in a form that traced values can overload.
template <class Real>
GANGLION_INLINE Real choose(bool holds, Real chosen, Real otherwise) {
  return holds ? chosen : otherwise;
}

// C's remainder is exact, but has the sign of the dividend. Python's has that of the divisor.
template <class Real>
GANGLION_INLINE Real with_sign_of(Real divisor, Real remainder) {
  return choose(remainder != 0, choose((remainder < 0) != (divisor < 0), remainder + divisor, remainder), Real{0});
}

// The functions that are written alike for floats and doubles.
template <class Real>
GANGLION_INLINE Real operator_value(Function kind, Real a, Real b) {
  switch (kind) {
    case Function::negate: return -a;
    case Function::add: return a + b;
    case Function::subtract: return a - b;
    case Function::multiply: return a * b;
    case Function::divide: return a / b;
    case Function::less: return truth(a < b);
    case Function::at_most: return truth(a <= b);
    case Function::equal: return truth(a == b);
    case Function::unequal: return truth(a != b);
    default: return a;
  }
}

// Those that have no loop, for floats and traced values.
template <class Real>
GANGLION_INLINE Real formula_value(Function kind, Real a, Real b, Real c) {
  switch (kind) {
    case Function::divide: return quotient(a, b);
    case Function::remainder: return with_sign_of(b, fmodf(a, b));
    case Function::pow: return powf(a, b);
    case Function::min: return choose(is_nan(b), b, at_most(a, b));
    case Function::max: return choose(is_nan(b), b, at_least(a, b));
    case Function::where: return choose(is_raised(a), b, c);
    case Function::abs: return fabsf(a);
    case Function::sqrt: return sqrtf(a);
    case Function::exp: return expf(a);
    case Function::log: return logf(a);
    case Function::sin: return sinf(a);
    case Function::cos: return cosf(a);
    case Function::tanh: return hyperbolic_tangent(a);
    case Function::sigmoid: return sigmoid(a);
    case Function::atan2: return atan2f(a, b);
    case Function::expm1: return expm1f(a);
    case Function::log1p: return log1pf(a);
    case Function::erf: return erff(a);
    case Function::sign: return sign(a);
    case Function::floor: return floorf(a);
    case Function::ceil: return ceilf(a);
    case Function::round: return rintf(a);
    case Function::both: return truth(is_raised(a) && is_raised(b));
    case Function::either: return truth(is_raised(a) || is_raised(b));
    case Function::inverse: return truth(!is_raised(a));
    case Function::spike: return truth(a > 0);
    case Function::chain: return choose(a != 0, a * b, Real{0});
    default: return operator_value(kind, a, b);
  }
}

GANGLION_INLINE float function_value(Function kind, float a, float b, float c) {
  return kind == Function::poisson ? poisson_count(a, b) : formula_value(kind, a, b, c);
}

struct Constants {
  float a;
  float b;
  float c;
};

struct Apply {
  In<> a;
  In<> b;
  In<> c;
  Out<> output;
  Function kind;
  Constants constants;

  GANGLION_INLINE void operator()(int row, int column) const {
    output(row, column) = function_value(kind, a ? a(row, column) : constants.a, b ? b(row, column) : constants.b,
                                         c ? c(row, column) : constants.c);
  }

  template <class Tracer>
  GANGLION_INLINE void trace(Tracer& tracer) const {
    if (kind == Function::poisson) return;
    const auto first = tracer.load_or(a, constants.a);
    const auto second = tracer.load_or(b, constants.b);
    tracer.store(output, formula_value(kind, first, second, tracer.load_or(c, constants.c)));
  }
};
GANGLION_KERNEL(Apply, SwitchesOn<&Apply::kind>, Traceable, Pointwise)

}  // namespace ganglion::kernels
