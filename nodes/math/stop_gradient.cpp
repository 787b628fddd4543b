#include "nodes/layers/layer.hpp"
#include "nodes/math/expression_builder.hpp"

namespace ganglion::nodes {
namespace {

void build_stop_gradient(NodeBuilder& builder) {
  ExpressionBuilder formulas(builder);
  formulas.define("input", builder.gradientless_input(0));
  formulas.output("output", "input");
}

}  // namespace

NodeType stop_gradient() {
  return {.name = "StopGradient",
          .summary = "Passes its input on unchanged, but passes no gradient back.",
          .ports = {{"input", "any shape"}},
          .blocks = {{"output", "the input"}},
          .tasks = forward_task(),
          .build = build_stop_gradient,
          .traits = {.independent_rows = true,
                     .stops_gradient = always,
                     .is_identity_in_inference = true,
                     .values = ValueFlow::copied,
                     .makes_nan = MakesNan::never}};
}

}  // namespace ganglion::nodes
