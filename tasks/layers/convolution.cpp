#include "tasks/layers/convolution.hpp"

#include <algorithm>

#include "kernels/layers/convolution.hpp"
#include "kernels/layers/patches.hpp"

namespace ganglion::tasks {
namespace {

bool may_use_library(const ConvolutionLayer& layer, const Commands& commands) {
  return commands.convolvers() == Convolvers::own_and_library && layer.even_padding;
}

// Other groups than one or one for each channel have only the library's kernels, which pay for a large layer.
bool is_for_compiler(const ConvolutionLayer& layer, const Commands& commands) {
  constexpr std::int64_t least_library_work = std::int64_t{1} << 26U;
  const Convolution& shape = layer.shape;
  if (shape.groups == 1 || shape.is_depthwise()) return commands.convolvers() != Convolvers::none;
  return may_use_library(layer, commands) && shape.work() >= least_library_work &&
         shape.channels / shape.groups % 4 == 0 && shape.filters / shape.groups % 4 == 0;
}

// The three sums without patches. Each adds to its result.
void add_whole(Commands& commands, const ConvolutionLayer& layer, const BlockRef& images, const BlockRef& weights,
               const BlockRef& maps, ConvolutionPart result) {
  const Convolution& shape = layer.shape;
  if (is_for_compiler(layer, commands))
    return commands.convolve({shape, result, may_use_library(layer, commands)}, images, weights, maps);
  const kernels::Groups groups{shape.groups, shape.channels / shape.groups, shape.filters / shape.groups};
  if (result == ConvolutionPart::maps) {
    commands.launch(
        kernels::ConvolveMaps{
            .images = images, .weights = weights, .maps = maps, .window = shape.window, .groups = groups},
        maps);
  } else if (result == ConvolutionPart::images) {
    commands.launch(
        kernels::ConvolveImages{
            .maps = maps, .weights = weights, .images = images, .window = shape.window, .groups = groups},
        images);
  } else {
    commands.launch(
        kernels::ConvolveWeights{
            .images = images, .maps = maps, .weights = weights, .window = shape.window, .groups = groups},
        weights.size(), shape.batch);
  }
}

// The same as products, for some channels of one group at a time.
class Products {
 public:
  Products(Commands& commands, const Convolution& shape)
      : commands_(commands),
        shape_(shape),
        channels_(ConvolutionLayer::channels_at_once(shape)),
        depth_(channels_ * shape.window.taps()),
        filters_(shape.filters / shape.groups),
        places_(shape.batch * shape.window.places()) {}

  int count() const { return shape_.channels / channels_; }

  void maps_to_lines(const BlockRef& maps, const BlockRef& lines) {
    commands_.clear(lines);
    swap_axes(maps, lines, shape_.filters);
  }

  void add_lines_to_maps(const BlockRef& lines, const BlockRef& maps) { swap_axes(lines, maps, shape_.batch); }

  void unfold(int part, const BlockRef& images, const BlockRef& patches) {
    commands_.launch(kernels::Unfold{.images = images,
                                     .patches = patches,
                                     .window = shape_.window,
                                     .channels = shape_.channels,
                                     .first_channel = part * channels_},
                     depth_, places_);
  }

  void add_to_lines(int part, const BlockRef& weights, const BlockRef& patches, const BlockRef& lines) {
    commands_.gemm(weights_of(part, weights, false), {patches}, lines_of(part, lines), filters_, places_, Access::add,
                   depth_);
  }

  void add_to_weights(int part, const BlockRef& lines, const BlockRef& patches, const BlockRef& weights) {
    commands_.gemm(lines_of(part, lines), {patches, true}, weights_of(part, weights, false), filters_, depth_,
                   Access::add, places_);
  }

  void add_to_images(int part, const BlockRef& weights, const BlockRef& lines, const BlockRef& patches,
                     const BlockRef& images) {
    const int columns = channels_ * shape_.window.pixels();
    commands_.gemm(weights_of(part, weights, true), lines_of(part, lines), {patches}, depth_, places_, Access::write,
                   filters_);
    commands_.launch(kernels::Fold{.patches = patches,
                                   .images = images.from_column(part * columns),
                                   .window = shape_.window,
                                   .batch = shape_.batch},
                     shape_.batch, columns);
  }

 private:
  int parts_of_a_group() const { return count() / shape_.groups; }

  Matrix weights_of(int part, const BlockRef& weights, bool transposed) const {
    const int stride = parts_of_a_group() * depth_;
    return {weights, transposed, part / parts_of_a_group() * filters_ * stride + part % parts_of_a_group() * depth_,
            stride};
  }

  Matrix lines_of(int part, const BlockRef& lines) const {
    return {lines, false, part / parts_of_a_group() * filters_ * places_, places_};
  }

  void swap_axes(const BlockRef& from, const BlockRef& to, int rows) {
    commands_.launch(kernels::SwapAxes{.input = from, .output = to, .rows = rows, .size = shape_.window.places()}, rows,
                     to.size() / rows);
  }

  Commands& commands_;
  const Convolution& shape_;
  int channels_;
  int depth_;
  int filters_;
  int places_;
};

}  // namespace

int ConvolutionLayer::channels_at_once(const Convolution& shape) {
  constexpr int few_groups = 4;
  constexpr int least_product = 256;
  constexpr std::int64_t enough_values = std::int64_t{1} << 24U;
  const int channels = shape.channels / shape.groups;
  if (shape.groups > few_groups && std::int64_t{channels} * (shape.filters / shape.groups) < least_product) return 0;
  // Patches as large as the maps keep the cost of adding up the parts in proportion.
  const std::int64_t places = std::int64_t{shape.batch} * shape.window.places();
  const std::int64_t room = std::max(enough_values, places * shape.filters) / places / shape.window.taps();
  auto at_once = static_cast<int>(std::clamp<std::int64_t>(room, 1, channels));
  while (channels % at_once != 0) --at_once;
  return at_once;
}

void ConvolutionLayer::forward(Commands& commands) const {
  commands.clear(output.value);
  if (is_for_compiler(*this, commands) || !patches.value) {
    return transposed ? add_whole(commands, *this, output.value, weights.value, input.value, ConvolutionPart::images)
                      : add_whole(commands, *this, input.value, weights.value, output.value, ConvolutionPart::maps);
  }
  Products products(commands, shape);
  if (transposed) {
    products.maps_to_lines(input.value, lines.value);
    for (int part = 0; part < products.count(); ++part)
      products.add_to_images(part, weights.value, lines.value, patches.value, output.value);
    return;
  }
  commands.clear(lines.value);
  for (int part = 0; part < products.count(); ++part) {
    products.unfold(part, input.value, patches.value);
    products.add_to_lines(part, weights.value, patches.value, lines.value);
  }
  products.add_lines_to_maps(lines.value, output.value);
}

void ConvolutionLayer::backward(Commands& commands) const {
  if (is_for_compiler(*this, commands) || !patches.value) {
    const BlockRef& images = transposed ? output.delta : input.delta;
    const BlockRef& maps = transposed ? input.delta : output.delta;
    if (input.delta)
      add_whole(commands, *this, images, weights.value, maps,
                transposed ? ConvolutionPart::maps : ConvolutionPart::images);
    if (!weights.delta) return;
    return add_whole(commands, *this, transposed ? images : input.value, weights.delta, transposed ? input.value : maps,
                     ConvolutionPart::weights);
  }
  Products products(commands, shape);
  if (transposed) {
    if (input.delta) commands.clear(lines.delta);
    for (int part = 0; part < products.count(); ++part) {
      products.unfold(part, output.delta, patches.delta);
      if (input.delta) products.add_to_lines(part, weights.value, patches.delta, lines.delta);
      if (weights.delta) products.add_to_weights(part, lines.value, patches.delta, weights.delta);
    }
    if (input.delta) products.add_lines_to_maps(lines.delta, input.delta);
    return;
  }
  // The forward pass's patches are still there if it made them all at once. A window keeps the smaller input instead.
  const bool has_patches = products.count() == 1 && commands.window() == 1;
  products.maps_to_lines(output.delta, lines.delta);
  for (int part = 0; part < products.count(); ++part) {
    if (input.delta) products.add_to_images(part, weights.value, lines.delta, patches.delta, input.delta);
    if (!weights.delta) continue;
    if (!has_patches) products.unfold(part, input.value, patches.value);
    products.add_to_weights(part, lines.delta, patches.value, weights.delta);
  }
}

}  // namespace ganglion::tasks
