#include <array>

#include "nodes/layers/layer.hpp"
#include "nodes/math/expression_builder.hpp"

namespace ganglion::nodes {
namespace {

void build_distance(NodeBuilder& builder) {
  using enum kernels::Reduction;
  enum Kind { euclidean, squared, manhattan, cosine };
  const auto kind = builder.properties().choice<Kind>("kind");
  ExpressionBuilder formulas(builder);
  formulas.define("a", builder.differentiable_input(0));
  formulas.define("b", builder.differentiable_input(1));
  formulas.reduce("total", kind == euclidean ? norm : sum,
                  std::array{"a - b", "(a - b)^2", "abs(a - b)", "a * b"}.at(kind));
  if (kind == cosine) {
    formulas.reduce("first", norm, "a");
    formulas.reduce("second", norm, "b");
  }
  formulas.output("output", kind == cosine ? "1 - total / max(first * second, 1e-8)" : "total");
}

}  // namespace

NodeType distance() {
  return {.name = "Distance",
          .summary = "The distance between two rows. Their shapes broadcast, so one row can be compared with many.",
          .ports = {{"first", "any shape", false, PortKind::broadcast},
                    {"second", "any shape", false, PortKind::broadcast}},
          .properties = {{.name = "kind",
                          .type = PropertyType::choice,
                          .help = "cosine is one minus the cosine of the angle",
                          .fallback = "euclidean",
                          .choices = {"euclidean", "squared", "manhattan", "cosine"}}},
          .blocks = {{"output", "one value for each row"}},
          .tasks = passing_tasks(),
          .build = build_distance,
          .traits = {.independent_rows = true}};
}

}  // namespace ganglion::nodes
