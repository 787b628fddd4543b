#include "tasks/layers/convolution.hpp"

#include "engine/model/node_builder.hpp"
#include "nodes/layers/initializers.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/layers/layer_weights.hpp"
#include "nodes/layers/normalization.hpp"
#include "nodes/layers/sliding_window.hpp"

namespace ganglion::nodes {
namespace {

// The image that a convolution with these settings would turn into the input.
Pair transposed_size(const NodeBuilder& builder, Pair input, Pair size, Pair stride, Pair dilation, Padding padding) {
  const Pair extra = read_pair(builder, "output_padding");
  Shape image(2);
  for (const int axis : {0, 1}) {
    if (extra[axis] >= stride[axis])
      builder.refuse_property("output_padding", "'output_padding' must be less than 'stride'");
    image[axis] = std::int64_t{input[axis] - 1} * stride[axis] + (size[axis] - 1) * dilation[axis] + 1 + extra[axis] -
                  padding.before[axis] - padding.after[axis];
    if (image[axis] < 1) builder.refuse_property("padding", "'padding' cuts away the whole output");
  }
  NodeBuilder::require_size("output", image);
  return {static_cast<int>(image[0]), static_cast<int>(image[1])};
}

Convolution read_shape(const NodeBuilder& builder, const BlockRef& input, bool transposed) {
  const int filters = builder.properties().integer("filters");
  const int groups = builder.properties().integer("groups");
  if (input.length(1) % groups != 0 || filters % groups != 0) {
    builder.refuse_property("groups",
                            fmt::format("{} groups must divide both the input's {} channels and the {} filters", groups,
                                        input.length(1), filters));
  }
  const Pair size = read_pair(builder, "size");
  const Pair stride = read_pair(builder, "stride");
  const Pair dilation = read_pair(builder, "dilation");
  const Padding padding = read_padding(builder);
  Pair image{input.length(2), input.length(3)};
  if (transposed) image = transposed_size(builder, image, size, stride, dilation, padding);
  return {.batch = input.length(0),
          .channels = transposed ? filters : input.length(1),
          .filters = transposed ? input.length(1) : filters,
          .groups = groups,
          .window = slide_over(builder, image, size, stride, dilation, padding)};
}

void add_patches(NodeBuilder& builder, tasks::ConvolutionLayer& task) {
  const Convolution& shape = task.shape;
  const std::int64_t channels = tasks::ConvolutionLayer::channels_at_once(shape);
  if (channels == 0) return;
  const std::int64_t places = std::int64_t{shape.batch} * shape.window.places();
  task.patches = builder.add_scratch_flow("patches", {channels * shape.window.taps(), places});
  task.lines = builder.add_scratch_flow("lines", {shape.filters, places});
}

void build_convolution(NodeBuilder& builder, bool transposed) {
  const Frames frames(builder);
  const Flow& input = frames.input();
  const Convolution shape = read_shape(builder, input.value, transposed);
  const auto [y, x] = shape.window;
  const int filters = builder.properties().integer("filters");
  const LayerOutput layer = add_layer_output(
      builder, frames.shape_for(filters, transposed ? y.length : y.places, transposed ? x.length : x.places),
      builder.is_in_network());
  const Flow sum = Frames::as_images(layer.sum);

  const double taps = static_cast<double>(shape.window.taps()) / shape.groups;
  const double taps_in = transposed ? taps / std::min(y.stride, y.size) / std::min(x.stride, x.size) : taps;
  const auto [weights, bias] =
      add_layer_weights(builder, {shape.filters, shape.channels / shape.groups, y.size, x.size}, filters,
                        {input.value.length(1) * taps_in, filters * taps}, layer.activation);

  const Padding padding = read_padding(builder);
  tasks::ConvolutionLayer task{.shape = shape,
                               .transposed = transposed,
                               .even_padding = padding.before == padding.after,
                               .input = input,
                               .weights = weights,
                               .output = sum};
  add_patches(builder, task);
  builder.add_passes(task);
  if (bias.value) {
    builder.add_task("forward", Stage::forward, tasks::ChannelBiasForward{bias.value, sum.value});
  }
  if (bias.delta) {
    builder.add_task("backward", Stage::backward,
                     tasks::ChannelBiasBackward{add_channel_sums(builder, "", tasks::channels_of(sum.value)), sum.delta,
                                                bias.delta});
  }
  layer.add_tasks(builder);
}

std::vector<Property> properties(bool transposed) {
  using enum PropertyType;
  std::vector<Property> all{
      {.name = "filters", .type = integer, .help = "the channels of the output", .required = true, .least = 1},
      pair_property("size", "the size of the kernel", ""),
      pair_property("stride", "the kernel's step", "1"),
      padding_property(transposed ? "the pixels cut from the edges of the output" : "the zeros added around the input"),
      pair_property("dilation", "the distance between the kernel's taps", "1"),
      {.name = "groups",
       .type = integer,
       .help = "splits channels and filters into this many separate sets",
       .fallback = "1",
       .least = 1},

  };
  all[1].required = true;
  if (transposed)
    all.push_back(pair_property(
        "output_padding", "the pixels added below and to the right of the output, fewer than the stride", "0", 0));
  return with_layer_weights(with_activation(all));
}

}  // namespace

NodeType convolution() {
  return {.name = "Convolution",
          .summary = "Slides filters over images.",
          .ports = {{"input", "images, or sequences of them as [batch, time, channels, height, width]"}},
          .properties = properties(false),
          .blocks = {{"output", "[batch, filters, height, width]"},
                     {"weights", "[filters, channels / groups, height, width]"},
                     {"bias", "[filters], absent without use_bias"}},
          .tasks = learning_tasks(),
          .build = [](NodeBuilder& builder) { build_convolution(builder, false); },
          .traits = {.has_trained_weights = true, .independent_rows = true, .makes_nan = MakesNan::never}};
}

NodeType transposed_convolution() {
  return {.name = "TransposedConvolution",
          .summary =
              "The transpose of a convolution, which spreads each input pixel over a patch of the output. It undoes "
              "the change of size of a Convolution with the same settings.",
          .ports = {{"input", "images, or sequences of them"}},
          .properties = properties(true),
          .blocks = {{"output", "[batch, filters, height, width]"},
                     {"weights", "[channels, filters / groups, height, width]"},
                     {"bias", "[filters], absent without use_bias"}},
          .tasks = learning_tasks(),
          .build = [](NodeBuilder& builder) { build_convolution(builder, true); },
          .traits = {.has_trained_weights = true, .independent_rows = true}};
}

}  // namespace ganglion::nodes
