#include "tasks/math/matmul.hpp"
#include "nodes/layers/layer.hpp"

namespace ganglion::nodes {
namespace {

void build_matmul(NodeBuilder& builder) {
  const Flow left = builder.differentiable_input(0);
  const Flow right = builder.differentiable_input(1);
  const bool transposed = builder.properties().boolean("transpose");
  if (right.value.rank() != 2 || right.value.length(transposed ? 1 : 0) != left.value.columns()) {
    builder.refuse_input(1, fmt::format("the rows of {} need a matrix of {}, not {}", shape_text(left.value.shape()),
                                        transposed ? fmt::format("[n, {}]", left.value.columns())
                                                   : fmt::format("[{}, n]", left.value.columns()),
                                        shape_text(right.value.shape())));
  }
  Shape shape = left.value.holds_images() ? Shape{left.value.rows(), 1} : left.value.shape();
  shape.back() = right.value.length(transposed ? 0 : 1);
  builder.add_passes(tasks::MatMul{left, right, transposed,
                                   builder.add_flow("output", Role::output, shape, left.delta || right.delta)});
}

}  // namespace

NodeType matmul() {
  return {.name = "MatMul",
          .summary = "Multiplies each row by a matrix.",
          .ports = {{"left", "rows of k values"}, {"right", "[k, n]", false, PortKind::matrix}},
          .properties = {{.name = "transpose",
                          .type = PropertyType::boolean,
                          .help = "whether the matrix is [n, k]",
                          .fallback = "false"}},
          .blocks = {{"output", "rows of n values"}},
          .tasks = passing_tasks(),
          .build = build_matmul,
          .traits = {.independent_rows = true}};
}

}  // namespace ganglion::nodes
