#include "nodes/layers/layer.hpp"
#include "nodes/math/expression_builder.hpp"

namespace ganglion::nodes {
namespace {

void build_expression(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  ExpressionBuilder formulas(builder, ExpressionBuilder::Step::as_double);
  for (int port = 0; port < builder.input_count(); ++port) {
    const std::string& name = builder.node().input_names[port];
    if (!is_formula_name(name))
      builder.refuse_input(port, fmt::format("'{}' cannot be a name in a formula; use letters, digits and _", name));
    formulas.define(name, builder.differentiable_input(port));
  }
  try {
    formulas.output("output", properties.text("formula"),
                    properties.has("shape") ? properties.sizes("shape") : Shape{});
  } catch (const InputError& error) {
    builder.refuse_property("formula", error.what());
  }
  if (const Formula formula = parse_formula(properties.text("formula")); formula.kind == Formula::Kind::call)
    builder.built().results.last_function = formula.name;
}

}  // namespace

NodeType expression() {
  using enum PropertyType;
  return {.name = "Expression",
          .summary = "Computes a formula value by value. Shapes broadcast as in NumPy, and gradients pass.",
          .ports = {{"inputs", "a map from names to sources; without names they are x, y and z", true,
                     PortKind::broadcast}},
          .names_its_inputs = true,
          .properties =
              {{.name = "formula",
                .type = PropertyType::text,
                .help = "with + - * / // % ^, < <= > >= == !=, and, or, not, where(condition, a, b), min, max, "
                        "clamp(x, low, high), abs, sign, "
                        "sqrt, pow, exp, expm1, log, log1p, sin, cos, tan, atan2, tanh, sigmoid, erf, relu, softplus, "
                        "silu, gelu, floor, ceil, round, isnan, pi, nan, learning, which is 0 in evaluation, and step, "
                        "which counts the node's runs from 0; whatever depends on step is computed in double precision",
                .required = true},
               {.name = "shape",
                .type = sizes,
                .help = "the shape to which the result is broadcast, with the batch first",
                .least = 1}},
          .blocks = {{"output", "the result; a comparison gives 1 or 0"}},
          .tasks = passing_tasks(),
          .build = build_expression,
          .traits = {.independent_rows = true, .repeats_a_row = always}};
}

}  // namespace ganglion::nodes
