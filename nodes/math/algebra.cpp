#include "nodes/layers/layer.hpp"
#include "nodes/math/indices.hpp"
#include "nodes/registry.hpp"
#include "tasks/losses/loss.hpp"
#include "tasks/math/formula.hpp"

namespace ganglion::nodes {
namespace {

enum class Span { row, batch, all };

void build_reduce(NodeBuilder& builder) {
  const auto summary = builder.properties().choice<kernels::Summary>("kind");
  const auto span = builder.properties().choice<Span>("over");
  Flow input = summary == kernels::Summary::argmax ? Flow{builder.input(0), {}} : builder.differentiable_input(0);
  const bool with_delta = static_cast<bool>(input.delta);
  Shape shape = input.value.shape();
  if (span == Span::batch) {
    const Flow transposed =
        builder.add_flow("transposed", Role::scratch, {input.value.size() / shape[0], shape[0]}, with_delta);
    builder.add_passes(tasks::Transpose{input, transposed});
    input = transposed;
    shape[0] = 1;
  } else {
    if (span == Span::all || shape.size() >= 4) shape = {span == Span::all ? 1 : shape[0], 1};
    shape.back() = 1;
  }
  if (input.value.size() / element_count(shape) > largest_exact_index && summary != kernels::Summary::sum &&
      summary != kernels::Summary::mean && summary != kernels::Summary::norm) {
    refuse("an extreme can be found among at most 16,777,216 values");
  }
  builder.add_passes(tasks::Summarize{summary, input, builder.add_flow("output", Role::output, shape, with_delta)});
}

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
  Shape shape = left.value.rank() >= 4 ? Shape{left.value.rows(), 1} : left.value.shape();
  shape.back() = right.value.length(transposed ? 0 : 1);
  builder.add_passes(tasks::Product{left, right, transposed,
                                    builder.add_flow("output", Role::output, shape, left.delta || right.delta)});
}

void build_one_hot(NodeBuilder& builder) {
  const Shape shape = shape_for_indices(builder, count_indices(builder, "classes"));
  builder.add_task("forward", Stage::forward,
                   tasks::OneHot{builder.input(0), builder.add_block("output", Role::output, shape)});
}

}  // namespace

NodeType reduce() {
  using enum PropertyType;
  return {.name = "Reduce",
          .summary = "Sums up many values in one.",
          .ports = {{"input", "any shape"}},
          .properties = {{.name = "kind",
                          .type = choice,
                          .help = "norm is Euclidean, and argmax the first index of the maximum",
                          .fallback = "sum",
                          .choices = {"sum", "mean", "max", "min", "norm", "argmax"}},
                         {.name = "over",
                          .type = choice,
                          .help = "a row is a vector, a time step or a whole image",
                          .fallback = "row",
                          .choices = {"row", "batch", "all"}}},
          .blocks = {{"output", "the result, with a size of 1 where the values were"}},
          .tasks = passing_tasks(),
          .build = build_reduce};
}

NodeType matmul() {
  return {.name = "MatMul",
          .summary = "Multiplies each row by a matrix.",
          .ports = {{"left", "rows of k values"}, {"right", "[k, n]"}},
          .properties = {{.name = "transpose",
                          .type = PropertyType::boolean,
                          .help = "whether the matrix is [n, k]",
                          .fallback = "false"}},
          .blocks = {{"output", "rows of n values"}},
          .tasks = passing_tasks(),
          .build = build_matmul};
}

NodeType one_hot() {
  return {.name = "OneHot",
          .summary = "Turns each index into a vector with a 1 there.",
          .ports = {{"input", "indices, [batch, 1] or [batch, time]; one that is no class gives NaN"}},
          .properties = {{.name = "classes",
                          .type = PropertyType::integer,
                          .help = "the length of a vector; by default enough for the source's largest index",
                          .least = 1,
                          .most = largest_exact_index}},
          .blocks = {{"output", "[batch, classes] or [batch, time, classes]"}},
          .tasks = forward_task(),
          .build = build_one_hot};
}

}  // namespace ganglion::nodes
