#include "tasks/embedding.hpp"

#include "nodes/indices.hpp"
#include "nodes/layer.hpp"
#include "nodes/registry.hpp"
#include "nodes/weights.hpp"

namespace ganglion::nodes {
namespace {

void build(NodeBuilder& builder) {
  const BlockRef indices = builder.input(0);
  const int units = builder.properties().integer("units");
  const Shape shape = shape_for_indices(builder, units);
  const Flow output = builder.add_flow("output", Role::output, shape, is_in_network(builder));
  const Flow weights = add_trained_weight(builder, builder.id(), "weights", {count_indices(builder, "symbols"), units});
  draw_weights(builder, weights.value, "weights", {.normal = true, .variance = 1});
  builder.add_passes(tasks::Embedding{indices, weights, output});
}

}  // namespace

NodeType embedding() {
  using enum PropertyType;
  return {
      .name = "Embedding",
      .summary = "Looks up a learned vector for each index. The vectors start from the standard normal distribution.",
      .ports = {{"input", "indices, [batch, 1] or [batch, time]; one that is no symbol gives NaN"}},
      .properties = {{.name = "units", .type = integer, .help = "the length of a vector", .required = true, .least = 1},
                     {.name = "symbols",
                      .type = integer,
                      .help = "the number of vectors; by default enough for the source's largest index",
                      .least = 1,
                      .most = largest_exact_index}},
      .blocks = {{"output", "[batch, units] or [batch, time, units]"}, {"weights", "[symbols, units]"}},
      .tasks = learning_tasks(),
      .build = build};
}

}  // namespace ganglion::nodes
