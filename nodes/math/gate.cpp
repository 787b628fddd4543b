#include "nodes/layers/layer.hpp"
#include "nodes/math/expression_builder.hpp"
#include "nodes/signals/signal_inputs.hpp"

namespace ganglion::nodes {
namespace {

void build_gate(NodeBuilder& builder) {
  const Flow input = builder.differentiable_input(0);
  ExpressionBuilder formulas(builder);
  formulas.define("input", input);
  formulas.define("when", along_rows(signal_input(builder, 1, input.value.length(0)), input.value));
  formulas.define("otherwise", builder.differentiable_input(2));
  formulas.output("output", "where(when, input, otherwise)");
}

}  // namespace

NodeType gate() {
  return {.name = "Gate",
          .summary = "Passes its input on while the signal when is above 0.5.",
          .ports = {{"input", "any shape", false, PortKind::broadcast},
                    {"when", "one value, or one for each row"},
                    {"otherwise", "the output while the signal is not raised; by default zeros", true,
                     PortKind::broadcast}},
          .blocks = {{"output", "the result"}},
          .tasks = passing_tasks(),
          .build = build_gate,
          .traits = {.independent_rows = true}};
}

}  // namespace ganglion::nodes
