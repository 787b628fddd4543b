#include "nodes/spiking/scalar_names.hpp"

#include <algorithm>
#include <numbers>

#include "base/text.hpp"

namespace ganglion::spiking {

using namespace equations;
using equations::Interpreter;

Tensor evaluate_scalar(Interpreter& interpreter, const SourceFormula& formula) {
  return formula.explain([&] {
    const Tensor value = interpreter.evaluate(formula.formula);
    if (value.size() != 1) refuse("it must be one value, and not of the shape {}", shape_text(value.shape()));
    return value;
  });
}

Interpreter scalar_interpreter(const Properties& properties, Terms& terms, const std::vector<std::string>& reserved,
                               std::set<std::string>& used) {
  Interpreter interpreter{terms,
                          {{"pi", terms.number(std::numbers::pi)},
                           {"inf", terms.number(INFINITY)},
                           {"dt", terms.number(properties.precise_number("dt"))}},
                          &used,
                          Shape{}};
  for (const NamedFormula& constant : read_formulas(properties, "constants", "the constant")) {
    if (!is_formula_name(constant.name))
      throw LineError(constant.line,
                      fmt::format("'{}' cannot be a name in a formula; use letters, digits and _", constant.name));
    if (constant.name == "dt" || std::ranges::count(reserved, constant.name) > 0)
      throw LineError(constant.line, fmt::format("the name '{}' is taken; call the constant otherwise", constant.name));
    const Tensor value = evaluate_scalar(interpreter, constant.value);
    if (!value.is_number()) constant.value.refuse_at(0, "a constant is one number, or a formula of earlier constants");
    interpreter.names[constant.name] = terms.constant(value);
  }
  return interpreter;
}

}  // namespace ganglion::spiking
