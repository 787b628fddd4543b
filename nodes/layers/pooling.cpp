#include "tasks/layers/pooling.hpp"

#include "engine/model/node_builder.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/layers/sliding_window.hpp"

namespace ganglion::nodes {
namespace {

enum class Kind { max, average };

kernels::Window read_window(const NodeBuilder& builder, Pair image) {
  const Properties& properties = builder.properties();
  if (properties.boolean("global")) {
    builder.warn_unused({"size", "stride", "padding"}, "with 'global'");
    return slide_over(builder, image, image, image, {1, 1}, {});
  }
  if (!properties.has("size")) refuse("Pooling needs 'size', or 'global: true'");
  const Pair size = read_pair(builder, "size");
  const Padding padding = read_padding(builder);
  for (const int axis : {0, 1}) {
    if (std::max(padding.before[axis], padding.after[axis]) < size[axis]) continue;
    builder.refuse_property("padding", "'padding' must be less than 'size', or some windows would hold no pixel");
  }
  return slide_over(builder, image, size, properties.has("stride") ? read_pair(builder, "stride") : size, {1, 1},
                    padding);
}

void build_pooling(NodeBuilder& builder) {
  const Frames frames(builder);
  const Flow& input = frames.input();
  const kernels::Window window = read_window(builder, {input.value.length(2), input.value.length(3)});
  const Shape shape = frames.shape_for(input.value.length(1), window.y.places, window.x.places);
  const bool is_max = builder.properties().choice<Kind>("kind") == Kind::max;
  if (is_max && std::int64_t{window.y.size} * window.x.size > largest_exact_index) {
    builder.refuse_property("size", "a maximum can span at most 16,777,216 pixels");
  }
  const Flow output =
      Frames::as_images(builder.add_flow("output", Role::output, shape, static_cast<bool>(input.delta)));
  builder.add_passes(tasks::Pooling{
      .window = window,
      .input = input,
      .output = output,
      .winners = is_max ? builder.add_block("winners", Role::scratch, output.value.shape()) : BlockRef{}});
}

}  // namespace

NodeType pooling() {
  return {.name = "Pooling",
          .summary = "Takes the maximum or the average of each window of each channel.",
          .ports = {{"input", "images, or sequences of them"}},
          .properties = {{.name = "kind",
                          .type = PropertyType::choice,
                          .help = "the kind of pooling; both kinds ignore the padding",
                          .fallback = "max",
                          .choices = {"max", "average"}},
                         pair_property("size", "the size of the window", ""),
                         pair_property("stride", "the window's step, by default its size", ""),
                         padding_property("the padding around the input"),
                         {.name = "global",
                          .type = PropertyType::boolean,
                          .help = "whether the window is the whole image",
                          .fallback = "false"}},
          .blocks = {{"output", "[batch, channels, height, width]"}},
          .tasks = passing_tasks(),
          .build = build_pooling,
          .traits = {.independent_rows = true, .makes_nan = MakesNan::never}};
}

}  // namespace ganglion::nodes
