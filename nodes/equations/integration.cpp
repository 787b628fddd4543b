#include "nodes/equations/integration.hpp"

#include "tasks/equations/derivatives.hpp"

namespace ganglion::equations {
namespace {

enum class Method { euler, rk4, exponential_euler };

using Values = std::vector<Tensor>;

Values moved(Values values, double by, const Values& rates) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = values[i] + by * rates[i];
  return values;
}

// (e^z - 1) / z. Near 0 the quotient and its derivative cancel, so its series stands in.
Tensor relative_growth(Tensor z) {
  const Tensor is_small = apply(Function::less, {apply(Function::abs, {z}), z.number(0.01)});
  const Tensor large = where(is_small, z.number(1), z);
  return where(is_small, 1 + z * (0.5 + z / 6), apply(Function::expm1, {large}) / large);
}

// `rates` gives the rate of change of each value, in its shape.
Values integrate(Method method, double dt, const Values& values, const std::function<Values(const Values&)>& rates) {
  Values first = rates(values);
  if (method == Method::rk4) {
    const Values second = rates(moved(values, dt / 2, first));
    const Values third = rates(moved(values, dt / 2, second));
    const Values fourth = rates(moved(values, dt, third));
    return moved(values, dt / 6, moved(moved(moved(first, 2, second), 2, third), 1, fourth));
  }
  // The exponential method solves each equation exactly, as if it were linear in its own value and the rest stood
  // still.
  for (std::size_t i = 0; method == Method::exponential_euler && i < values.size(); ++i)
    first[i] = first[i] * relative_growth(dt * diagonal_derivative(first[i], values[i]));
  return moved(values, dt, first);
}

}  // namespace

std::vector<Property> integration_properties() {
  using enum PropertyType;
  return {{.name = "derivatives", .type = map, .help = "for a state, the formula of its rate of change"},
          {.name = "dt",
           .type = number,
           .help = "the time by which the derivatives move the state",
           .fallback = "1",
           .least = 0,
           .excludes_least = true},
          {.name = "method",
           .type = choice,
           .help = "how the derivatives are integrated",
           .fallback = "euler",
           .choices = {"euler", "rk4", "exponential_euler"}}};
}

void integrate_states(const std::vector<NamedFormula>& derivatives, const Properties& properties,
                      Interpreter& interpreter, const std::function<void()>& prepare) {
  if (derivatives.empty()) return;
  const auto set = [&](const Values& values) {
    for (std::size_t i = 0; i < values.size(); ++i) interpreter.names[derivatives[i].name] = values[i];
  };
  const auto rates = [&](const Values& values) {
    set(values);
    if (prepare) prepare();
    Values all;
    for (const NamedFormula& each : derivatives) {
      all.push_back(each.value.explain(
          [&] { return broadcast(interpreter.evaluate(each.value.formula), values[all.size()].shape()); }));
    }
    return all;
  };
  Values values;
  for (const NamedFormula& each : derivatives) values.push_back(interpreter.names.at(each.name));
  set(integrate(properties.choice<Method>("method"), properties.precise_number("dt"), values, rates));
}

}  // namespace ganglion::equations
