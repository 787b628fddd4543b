// Nodes that take parts of the features of a vector or sequence, or of the channels of an image.
#include <numeric>

#include "engine/model/node_builder.hpp"
#include "nodes/layers/layer.hpp"
#include "tasks/layers/channels.hpp"
#include "tasks/math/slice.hpp"

namespace ganglion::nodes {
namespace {

void add_part(NodeBuilder& builder, const std::string& name, std::int64_t first, std::int64_t count) {
  const Flow input = builder.differentiable_input(0);
  Shape shape = input.value.shape();
  shape[input.value.channel_axis()] = count;
  const Flow output = builder.add_flow(name, Role::output, shape, static_cast<bool>(input.delta));
  builder.built().results.first_channels[output.value.id()] = static_cast<int>(first);
  const auto column = static_cast<int>(first * tasks::channels_of(input.value).inner);
  builder.add_passes(tasks::Slice{input, output, output.value.rows(), column});
}

void build_fork(NodeBuilder& builder) {
  const Shape& sizes = builder.properties().sizes("sizes");
  const int width = tasks::channels_of(builder.input(0)).count;
  if (const std::int64_t total = std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0}); total != width) {
    builder.refuse_property("sizes", fmt::format("'sizes' add up to {}, and the input {} has {}", total,
                                                 shape_text(builder.input(0).shape()), width));
  }
  std::int64_t first = 0;
  for (std::size_t part = 0; part < sizes.size(); first += sizes[part++])
    add_part(builder, fmt::format("part_{}", part + 1), first, sizes[part]);
}

void build_slice(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const int width = tasks::channels_of(builder.input(0)).count;
  const auto place = [&](int index) { return index < 0 ? index + width : index; };
  const int first = place(properties.integer("start"));
  const int end = properties.has("end") ? place(properties.integer("end")) : width;
  if (first < 0 || end > width || first >= end)
    refuse("a slice from {} to below {} does not lie in the input's {} features or channels", first, end, width);
  add_part(builder, "output", first, end - first);
}

}  // namespace

NodeType fork() {
  return {.name = "Fork",
          .summary = "Splits features or channels into parts, which undoes a Join.",
          .ports = {{"input", "vectors, sequences or images"}},
          .properties = {{.name = "sizes",
                          .type = PropertyType::sizes,
                          .help = "the sizes of the parts, which must add up to the input's size",
                          .required = true,
                          .least = 1}},
          .blocks = {{"part_1", "the first part; the others are part_2 and so on"}},
          .tasks = passing_tasks(),
          .build = build_fork,
          .traits = {.independent_rows = true, .values = ValueFlow::copied, .makes_nan = MakesNan::never}};
}

NodeType slice() {
  return {.name = "Slice",
          .summary = "Takes a range of features or channels. Indices count from 0, and negative ones from the end.",
          .ports = {{"input", "vectors, sequences or images"}},
          .properties = {{.name = "start", .type = PropertyType::integer, .help = "the first index", .fallback = "0"},
                         {.name = "end",
                          .type = PropertyType::integer,
                          .help = "the index after the last; by default the end"}},
          .blocks = {{"output", "the range"}},
          .tasks = passing_tasks(),
          .build = build_slice,
          .traits = {.independent_rows = true, .values = ValueFlow::copied, .makes_nan = MakesNan::never}};
}

}  // namespace ganglion::nodes
