#pragma once

#include "kernels/math/elementwise.hpp"

namespace ganglion::kernels {

// Apply, for a function of which an argument is a number that may change between steps.
struct ApplyLive {
  In<> a;
  In<> b;
  In<> c;
  One<> live_a;
  One<> live_b;
  One<> live_c;
  Out<> output;
  Function kind;
  Constants constants;

  GANGLION_INLINE void operator()(int row, int column) const {
    const auto value = [&](In<> each, One<> live, float fixed) {
      return each ? each(row, column) : live ? *live : fixed;
    };
    output(row, column) = function_value(kind, value(a, live_a, constants.a), value(b, live_b, constants.b),
                                         value(c, live_c, constants.c));
  }

  template <class Tracer>
  GANGLION_INLINE void trace(Tracer& tracer) const {
    if (kind == Function::poisson) return;
    const auto first = live_a ? tracer.load(live_a) : tracer.load_or(a, constants.a);
    const auto second = live_b ? tracer.load(live_b) : tracer.load_or(b, constants.b);
    const auto third = live_c ? tracer.load(live_c) : tracer.load_or(c, constants.c);
    tracer.store(output, formula_value(kind, first, second, third));
  }
};
GANGLION_KERNEL(ApplyLive, SwitchesOn<&ApplyLive::kind>, Traceable)

}  // namespace ganglion::kernels
