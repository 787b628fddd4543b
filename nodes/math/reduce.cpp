#include "tasks/math/reduce.hpp"
#include "nodes/layers/layer.hpp"

namespace ganglion::nodes {
namespace {

enum class Span { row, batch, all };

void build_reduce(NodeBuilder& builder) {
  const auto reduction = builder.properties().choice<kernels::Reduction>("kind");
  const auto span = builder.properties().choice<Span>("over");
  Flow input = reduction == kernels::Reduction::argmax ? Flow{builder.input(0), {}} : builder.differentiable_input(0);
  const bool with_delta = static_cast<bool>(input.delta);
  builder.built().results.mixes_rows = span != Span::row;
  Shape shape = input.value.shape();
  if (span == Span::batch) {
    const Flow transposed =
        builder.add_flow("transposed", Role::scratch, {input.value.size() / shape[0], shape[0]}, with_delta);
    builder.add_passes(tasks::SwapBatchAxis{input, transposed});
    input = transposed;
    shape[0] = 1;
  } else {
    if (span == Span::all || input.value.holds_images()) shape = {span == Span::all ? 1 : shape[0], 1};
    shape.back() = 1;
  }
  if (input.value.size() / element_count(shape) > largest_exact_index && reduction != kernels::Reduction::sum &&
      reduction != kernels::Reduction::mean && reduction != kernels::Reduction::norm) {
    refuse("an extreme can be found among at most 16,777,216 values");
  }
  builder.add_passes(tasks::Reduce{reduction, input, builder.add_flow("output", Role::output, shape, with_delta)});
}

}  // namespace

NodeType reduce() {
  using enum PropertyType;
  return {.name = "Reduce",
          .summary = "Reduces many values to one, such as their sum or their maximum.",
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
          .build = build_reduce,
          .traits = {.independent_rows = true, .makes_nan = MakesNan::never}};
}

}  // namespace ganglion::nodes
