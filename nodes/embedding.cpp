#include "tasks/embedding.hpp"

#include "nodes/layer.hpp"
#include "nodes/registry.hpp"
#include "nodes/weights.hpp"

namespace ganglion::nodes {
namespace {

int count_symbols(const NodeBuilder& builder) {
  const std::optional<ValueRange> range = builder.block(builder.input(0)).range;
  const bool given = builder.properties().has("symbols");
  if (!given && !range) refuse("Embedding needs 'symbols', since the range of its input is not known");
  const int symbols = given ? builder.properties().integer("symbols")
                            : static_cast<int>(std::clamp<float>(range->most + 1, 1, largest_exact_index));
  if (range && !range->holds_indices(symbols)) {
    builder.refuse_input(0, fmt::format("an index must be a whole number from 0 to {}, but the input's values {}",
                                        symbols - 1, range->text()));
  }
  return symbols;
}

void build(NodeBuilder& builder) {
  const BlockRef indices = builder.input(0);
  const int units = builder.properties().integer("units");
  Shape shape = indices.shape();
  if (shape.size() > 1 && shape.back() == 1) shape.pop_back();
  if (shape.size() > 2) {
    builder.refuse_input(
        0, fmt::format("it needs indices as [batch, 1] or [batch, time], not {}", shape_text(indices.shape())));
  }
  shape.push_back(units);
  const Flow output = builder.add_flow("output", Role::output, shape, is_in_network(builder));
  const Flow weights = add_trained_weight(builder, builder.id(), "weights", {count_symbols(builder), units});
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
