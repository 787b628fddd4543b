#include "nodes/layers/sliding_window.hpp"

namespace ganglion::nodes {
namespace {

// Keeps the arithmetic on pixels within 32 bits.
constexpr int largest_setting = 30'000;

}  // namespace

Property pair_property(const char* name, const char* help, const char* fallback, int least) {
  return {.name = name,
          .type = PropertyType::sizes,
          .help = std::string(help) + ": one number, or [height, width]",
          .fallback = fallback,
          .least = static_cast<double>(least),
          .most = largest_setting};
}

Pair read_pair(const NodeBuilder& builder, const std::string& name) {
  const Shape& sizes = builder.properties().sizes(name);
  if (sizes.size() > 2)
    builder.refuse_property(name,
                            fmt::format("'{}' must be one number or [height, width], not {}", name, shape_text(sizes)));
  return {static_cast<int>(sizes.front()), static_cast<int>(sizes.back())};
}

Property padding_property(const char* help) {
  Property property = pair_property("padding", help, "0", 0);
  property.help += ", or [top, left, bottom, right]";
  return property;
}

Padding read_padding(const NodeBuilder& builder) {
  const Shape& sizes = builder.properties().sizes("padding");
  if (sizes.size() == 3 || sizes.size() > 4) {
    builder.refuse_property(
        "padding", fmt::format("'padding' must be one number, [height, width] or [top, left, bottom, right], not {}",
                               shape_text(sizes)));
  }
  const auto side = [&](std::size_t index) { return static_cast<int>(sizes[index % sizes.size()]); };
  return {{side(0), side(1)}, {side(2), side(3)}};
}

Flow image_input(NodeBuilder& builder) {
  if (builder.input(0).rank() != 4 || !builder.input(0).holds_images()) {
    builder.refuse_input(
        0, fmt::format(
               "it needs images, [batch, channels, height, width], and the input has the shape {}; a Reshape or the "
               "data set's 'shape' can give it that",
               shape_text(builder.input(0).shape())));
  }
  return builder.differentiable_input(0);
}

Frames::Frames(NodeBuilder& builder) {
  const bool has_time = builder.input(0).rank() == 5;
  if (has_time) builder.set_row_kind(RowKind::vector);
  const Flow given = has_time ? builder.differentiable_input(0) : image_input(builder);
  input_ = as_images(given);
  leading_.assign(given.value.shape().begin(), given.value.shape().end() - 3);
}

Shape Frames::shape_for(std::int64_t channels, std::int64_t height, std::int64_t width) const {
  Shape shape = leading_;
  shape.insert(shape.end(), {channels, height, width});
  return shape;
}

Flow Frames::as_images(const Flow& flow) {
  const BlockRef& value = flow.value;
  if (value.rank() == 4) return flow;
  const Shape shape{std::int64_t{value.length(0)} * value.length(1), value.length(2), value.length(3), value.length(4)};
  return {value.reshaped(shape), flow.delta ? flow.delta.reshaped(shape) : BlockRef{}};
}

kernels::Window slide_over(const NodeBuilder& builder, Pair image, Pair size, Pair stride, Pair dilation,
                           Padding padding) {
  const auto padded = [&](int axis) { return image[axis] + padding.before[axis] + padding.after[axis]; };
  const auto reach = [&](int axis) { return (size[axis] - 1) * dilation[axis] + 1; };
  if (reach(0) > padded(0) || reach(1) > padded(1)) {
    builder.refuse_property(
        "size", fmt::format("its kernel spans {} x {}, which is larger than the image of {} x {}, padding included",
                            reach(0), reach(1), padded(0), padded(1)));
  }
  const auto slide = [&](int axis) {
    return kernels::Slide{.length = image[axis],
                          .places = (padded(axis) - reach(axis)) / stride[axis] + 1,
                          .size = size[axis],
                          .stride = stride[axis],
                          .dilation = dilation[axis],
                          .padding = padding.before[axis]};
  };
  return {slide(0), slide(1)};
}

}  // namespace ganglion::nodes
