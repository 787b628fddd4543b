#include <algorithm>

#include "nodes/layers/layer.hpp"
#include "tasks/math/matmul.hpp"

namespace ganglion::nodes {
namespace {

// How many matrices each factor has along one axis of the stacks.
struct StackAxis {
  std::int64_t left;
  std::int64_t right;

  std::int64_t both() const { return std::max(left, right); }
};

// Lined up from the last, as in NumPy.
std::vector<StackAxis> stack_axes(const BlockRef& left, const BlockRef& right) {
  std::vector<StackAxis> axes;
  for (int axis = -std::max(left.rank(), right.rank()); axis < -2; ++axis)
    axes.push_back({-axis <= left.rank() ? left.length(axis) : 1, -axis <= right.rank() ? right.length(axis) : 1});
  return axes;
}

// Neighbours that broadcast in the same way are one axis.
std::vector<StackAxis> merged_stack_axes(const std::vector<StackAxis>& axes) {
  std::vector<StackAxis> merged;
  for (const auto& [left, right] : axes) {
    if (left == 1 && right == 1) continue;
    if (merged.empty() || (merged.back().left > 1) != (left > 1) || (merged.back().right > 1) != (right > 1))
      merged.push_back({1, 1});
    merged.back() = {merged.back().left * left, merged.back().right * right};
  }
  return merged;
}

void build_batched_matmul(NodeBuilder& builder, const Flow& left, const Flow& right, bool transposed) {
  const int depth = left.value.length(-1);
  const int columns = right.value.length(transposed ? -2 : -1);
  std::vector<StackAxis> axes = stack_axes(left.value, right.value);
  const auto refuse_shapes = [&](const std::string& cause) {
    builder.refuse_input(1, fmt::format("{} cannot be multiplied by {}{}: {}", shape_text(left.value.shape()),
                                        transposed ? "the transposed " : "", shape_text(right.value.shape()), cause));
  };
  if (right.value.length(transposed ? -1 : -2) != depth) {
    refuse_shapes(fmt::format("rows of {} values need matrices of {}", depth,
                              transposed ? fmt::format("[n, {}]", depth) : fmt::format("[{}, n]", depth)));
  }
  Shape shape;
  for (const StackAxis& axis : axes) {
    if (axis.left != axis.right && std::min(axis.left, axis.right) > 1)
      refuse_shapes("the axes before the last two do not broadcast");
    shape.push_back(axis.both());
  }
  if (left.value.rank() > 1) shape.push_back(left.value.length(-2));
  shape.push_back(columns);
  const Flow output = builder.add_flow("output", Role::output, shape, left.delta || right.delta);
  builder.built().results.broadcasts_matrices = true;

  // Matrices that meet the same right one are more rows of one product, which also sums that one's gradient.
  axes = merged_stack_axes(axes);
  std::int64_t rows = left.value.rank() > 1 ? left.value.length(-2) : 1;
  if (!axes.empty() && axes.back().right == 1) {
    rows *= axes.back().left;
    axes.pop_back();
  }
  if (std::ssize(axes) > tasks::BatchedMatMul::most_batch_axes)
    refuse_shapes(fmt::format("they broadcast over more than {} separate axes", tasks::BatchedMatMul::most_batch_axes));

  const auto stack_of = [&](auto count, const Shape& matrix) {
    Shape stack;
    for (const StackAxis& axis : axes) stack.push_back(std::invoke(count, axis));
    stack.insert(stack.end(), matrix.begin(), matrix.end());
    return stack;
  };
  const auto seen_as = [](const Flow& flow, const Shape& stack) {
    return Flow{flow.value.reshaped(stack), flow.delta ? flow.delta.reshaped(stack) : BlockRef{}};
  };
  const auto factor = [&](const char* gradients, const Flow& flow, auto count, const Shape& matrix) {
    const Shape own = stack_of(count, matrix);
    const Shape all = stack_of(&StackAxis::both, matrix);
    return tasks::BatchedMatMul::Factor{
        seen_as(flow, own), flow.delta && own != all ? builder.add_block(gradients, Role::scratch, all) : BlockRef{}};
  };
  builder.add_passes(tasks::BatchedMatMul{
      factor("left_gradients", left, &StackAxis::left, {rows, depth}),
      factor("right_gradients", right, &StackAxis::right, {right.value.length(-2), right.value.length(-1)}), transposed,
      seen_as(output, stack_of(&StackAxis::both, {rows, columns}))});
}

void build_matmul(NodeBuilder& builder) {
  const Flow left = builder.differentiable_input(0);
  const Flow right = builder.differentiable_input(1);
  const bool transposed = builder.properties().boolean("transpose");
  if (right.value.rank() > 2) return build_batched_matmul(builder, left, right, transposed);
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
          .summary = "Multiplies each row by a matrix, or each matrix of a stack by that of another stack.",
          .ports = {{"left", "rows of k values, or a stack of matrices [..., m, k]"},
                    {"right", "[k, n], or a stack [..., k, n]; the first axes of two stacks broadcast as in NumPy",
                     false, PortKind::matrix}},
          .properties = {{.name = "transpose",
                          .type = PropertyType::boolean,
                          .help = "whether the right matrices are [n, k]",
                          .fallback = "false"}},
          .blocks = {{"output", "rows of n values, or the stack [..., m, n]"}},
          .tasks = passing_tasks(),
          .build = build_matmul,
          .traits = {.independent_rows = true}};
}

}  // namespace ganglion::nodes
