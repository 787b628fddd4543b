// Microseconds a step, roughly, for `auto` to choose by. They follow from the plan alone, so the choice never varies.
// The constants are fitted to an H100 and to a core of a recent server.
#pragma once

#include "engine/compiler/plan.hpp"

namespace ganglion {

double estimate_on_cpu(const Program& program);
double estimate_on_gpu(const Plan& plan);

}  // namespace ganglion
