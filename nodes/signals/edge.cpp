#include <array>

#include "nodes/layers/layer.hpp"
#include "nodes/math/expression_builder.hpp"

namespace ganglion::nodes {
namespace {

void build_edge(NodeBuilder& builder) {
  ExpressionBuilder formulas(builder);
  formulas.define("input", builder.input(0));
  formulas.define_state("last", builder.input(0).shape());
  formulas.output(
      "output",
      std::array{"input and not last", "last and not input", "(input > 0.5) != (last > 0.5)", "input != last"}.at(
          builder.properties().integer("kind")));
  formulas.keep("last", "input");
}

}  // namespace

NodeType edge() {
  return {
      .name = "Edge",
      .summary =
          "Outputs 1 where its input has just changed, and 0 elsewhere. Before the start the signal counts as 0.",
      .ports = {{"input", "any shape"}},
      .properties = {{.name = "kind",
                      .type = PropertyType::choice,
                      .help = "rising, falling and either detect the input crossing 0.5; change detects any difference",
                      .fallback = "rising",
                      .choices = {"rising", "falling", "either", "change"}}},
      .blocks = {{"output", "1 or 0, in the input's shape"}},
      .tasks = forward_task(),
      .build = build_edge};
}

}  // namespace ganglion::nodes
