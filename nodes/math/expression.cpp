// Expression, and the nodes without state that are a fixed formula.
#include <array>

#include "nodes/layers/layer.hpp"
#include "nodes/math/formula.hpp"
#include "nodes/registry.hpp"
#include "nodes/signals/signals.hpp"

namespace ganglion::nodes {
namespace {

void build_expression(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  ExpressionBuilder calculator(builder, ExpressionBuilder::Step::as_double);
  for (int port = 0; port < builder.input_count(); ++port) {
    const std::string& name = builder.node().input_names[port];
    if (!is_formula_name(name))
      builder.refuse_input(port, fmt::format("'{}' cannot be a name in a formula; use letters, digits and _", name));
    calculator.define(name, builder.differentiable_input(port));
  }
  try {
    calculator.output("output", properties.text("formula"),
                      properties.has("shape") ? properties.sizes("shape") : Shape{});
  } catch (const InputError& error) {
    builder.refuse_property("formula", error.what());
  }
}

void build_gate(NodeBuilder& builder) {
  const Flow input = builder.differentiable_input(0);
  ExpressionBuilder calculator(builder);
  calculator.define("input", input);
  calculator.define("when", along_rows(signal_input(builder, 1, input.value.length(0)), input.value));
  calculator.define("otherwise", builder.differentiable_input(2));
  calculator.output("output", "where(when, input, otherwise)");
}

void build_stop_gradient(NodeBuilder& builder) {
  ExpressionBuilder calculator(builder);
  calculator.define("input", builder.gradientless_input(0));
  calculator.output("output", "input");
  builder.built().stops_gradient = true;
}

void build_distance(NodeBuilder& builder) {
  using enum kernels::Summary;
  enum Kind { euclidean, squared, manhattan, cosine };
  const auto kind = builder.properties().choice<Kind>("kind");
  ExpressionBuilder calculator(builder);
  calculator.define("a", builder.differentiable_input(0));
  calculator.define("b", builder.differentiable_input(1));
  calculator.summarize("total", kind == euclidean ? norm : sum,
                       std::array{"a - b", "(a - b)^2", "abs(a - b)", "a * b"}.at(kind));
  if (kind == cosine) {
    calculator.summarize("first", norm, "a");
    calculator.summarize("second", norm, "b");
  }
  calculator.output("output", kind == cosine ? "1 - total / max(first * second, 1e-8)" : "total");
}

}  // namespace

NodeType expression() {
  using enum PropertyType;
  return {
      .name = "Expression",
      .summary = "Computes a formula value by value. Shapes broadcast as in NumPy, and gradients pass.",
      .ports = {{"inputs", "a map from names to sources; without names they are x, y and z", true}},
      .names_its_inputs = true,
      .properties =
          {{.name = "formula",
            .type = PropertyType::text,
            .help = "with + - * / % ^, < <= > >= == !=, and, or, not, where(condition, a, b), min, max, "
                    "clamp(x, low, high), abs, sign, "
                    "sqrt, pow, exp, log, sin, cos, tan, atan2, tanh, sigmoid, relu, floor, ceil, round, "
                    "isnan, pi, nan, and step, "
                    "which counts the node's runs from 0; what follows from it is computed in double precision",
            .required = true},
           {.name = "shape", .type = sizes, .help = "to broadcast the result to, with the batch first", .least = 1}},
      .blocks = {{"output", "the result; a comparison gives 1 or 0"}},
      .tasks = passing_tasks(),
      .build = build_expression};
}

NodeType gate() {
  return {.name = "Gate",
          .summary = "Passes its input while a signal is raised.",
          .ports = {{"input", "any shape"},
                    {"when", "one value, or one for each row"},
                    {"otherwise", "what passes at other times, by default zeros", true}},
          .blocks = {{"output", "the result"}},
          .tasks = passing_tasks(),
          .build = build_gate};
}

NodeType stop_gradient() {
  return {.name = "StopGradient",
          .summary = "Passes its input, and no gradient back.",
          .ports = {{"input", "any shape"}},
          .blocks = {{"output", "the input"}},
          .tasks = forward_task(),
          .build = build_stop_gradient,
          .is_identity_in_inference = true};
}

NodeType distance() {
  return {.name = "Distance",
          .summary = "The distance between two rows. Their shapes broadcast, so one row can be compared with many.",
          .ports = {{"first", "any shape"}, {"second", "any shape"}},
          .properties = {{.name = "kind",
                          .type = PropertyType::choice,
                          .help = "cosine is one minus the cosine of the angle",
                          .fallback = "euclidean",
                          .choices = {"euclidean", "squared", "manhattan", "cosine"}}},
          .blocks = {{"output", "one value for each row"}},
          .tasks = passing_tasks(),
          .build = build_distance};
}

}  // namespace ganglion::nodes
