#include "tasks/math/one_hot.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/math/indices.hpp"

namespace ganglion::nodes {
namespace {

void build_one_hot(NodeBuilder& builder) {
  const Shape shape = shape_for_indices(builder, count_indices(builder, "classes"));
  builder.add_task("forward", Stage::forward,
                   tasks::OneHot{builder.input(0), builder.add_block("output", Role::output, shape)});
}

}  // namespace

NodeType one_hot() {
  return {.name = "OneHot",
          .summary = "Turns each index into a vector that has a 1 at that index and zeros elsewhere.",
          .ports = {{"input", "indices, [batch, 1] or [batch, time]; an index out of range gives NaN"}},
          .properties = {{.name = "classes",
                          .type = PropertyType::integer,
                          .help = "the length of a vector; by default enough for the source's largest index",
                          .least = 1,
                          .most = largest_exact_index}},
          .blocks = {{"output", "[batch, classes] or [batch, time, classes]"}},
          .tasks = forward_task(),
          .build = build_one_hot,
          .traits = {.independent_rows = true}};
}

}  // namespace ganglion::nodes
