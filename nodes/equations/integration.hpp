// One step of a numerical method for differential equations, as terms.
#pragma once

#include <functional>
#include <vector>

#include "tasks/equations/terms.hpp"

namespace ganglion::equations {

enum class Method { euler, rk4, exponential_euler };

using Values = std::vector<Tensor>;

// `rates` gives the rate of change of each value, in its shape.
Values integrate(Method method, double dt, const Values& values, const std::function<Values(const Values&)>& rates);

}  // namespace ganglion::equations
