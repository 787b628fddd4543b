// One step of a numerical method for differential equations, as terms.
#pragma once

#include <functional>
#include <vector>

#include "nodes/equations/description.hpp"
#include "nodes/equations/interpreter.hpp"

namespace ganglion::equations {

// `derivatives`, `dt` and `method`.
std::vector<Property> integration_properties();

// Moves the states among the interpreter's names by `dt`. It calls `prepare` before each evaluation of the derivatives.
void integrate_states(const std::vector<NamedFormula>& derivatives, const Properties& properties,
                      Interpreter& interpreter, const std::function<void()>& prepare = {});

}  // namespace ganglion::equations
