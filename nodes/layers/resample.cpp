#include "tasks/layers/resample.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "engine/model/node_builder.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/layers/sliding_window.hpp"
#include "nodes/math/expression_builder.hpp"
#include "tasks/math/join.hpp"

namespace ganglion::nodes {
namespace {

using kernels::Sampling;

void add_resampling(NodeBuilder& builder, const Flow& input, Sampling sampling, Pair corner = {-1, -1},
                    const Flow& placement = {}) {
  const Pair size = read_pair(builder, "size");
  const BlockRef& images = input.value;
  const Flow output = builder.add_flow("output", Role::output, {images.length(0), images.length(1), size[0], size[1]},
                                       input.delta || placement.delta);
  builder.add_passes(tasks::Resample{{{images.length(2), size[0], corner[0], sampling},
                                      {images.length(3), size[1], corner[1], sampling},
                                      images.length(1)},
                                     input,
                                     placement,
                                     output});
}

// Where each of the output's rows, or columns, lies in the input.
std::vector<float> source_pixels(const NodeBuilder& builder, const std::string& name, kernels::SampledAxis sampled) {
  std::vector<float> pixels;
  if (!builder.properties().has(name)) {
    for (int place = 0; place < sampled.places; ++place) {
      const kernels::Interpolation between = sampled.at(place, 0, 1);
      pixels.push_back(static_cast<float>(between.first) + between.share);
    }
    return pixels;
  }
  const Array& listed = builder.properties().values(name);
  const auto fits = [&](float pixel) {
    return pixel >= 0 && pixel <= static_cast<float>(sampled.length - 1) &&
           (sampled.sampling != Sampling::nearest || pixel == std::floor(pixel));
  };
  if (element_count(listed.shape) != sampled.places || !std::ranges::all_of(listed.values<float>(), fits)) {
    builder.refuse_property(
        name, fmt::format("'{}' needs {} from 0 to {}, one for each of the output's {}", name,
                          counted(sampled.places, sampled.sampling == Sampling::nearest ? "whole number" : "number"),
                          sampled.length - 1, name));
  }
  return {listed.values<float>().begin(), listed.values<float>().end()};
}

void build_resize(NodeBuilder& builder) {
  const Flow input = image_input(builder);
  const auto method = builder.properties().choice<Sampling>("method");
  if (!builder.properties().has("rows") && !builder.properties().has("columns"))
    return add_resampling(builder, input, method);
  const Pair size = read_pair(builder, "size");
  NodeBuilder::require_size("output", {size[0], size[1]});
  std::vector<float> pixels = source_pixels(builder, "rows", {input.value.length(2), size[0], -1, method});
  const std::vector<float> columns = source_pixels(builder, "columns", {input.value.length(3), size[1], -1, method});
  pixels.insert(pixels.end(), columns.begin(), columns.end());
  add_resampling(builder, input, Sampling::listed, {-1, -1},
                 {builder.add_constant("pixels", Array::of_floats({1, std::ssize(pixels)}, pixels)), {}});
}

void build_crop(NodeBuilder& builder) {
  const Flow input = image_input(builder);
  const Pair size = read_pair(builder, "size");
  const Pair image{input.value.length(2), input.value.length(3)};
  const Pair corner = builder.properties().has("corner") ? read_pair(builder, "corner")
                                                         : Pair{(image[0] - size[0]) / 2, (image[1] - size[1]) / 2};
  if (size[0] + std::max(corner[0], 0) > image[0] || size[1] + std::max(corner[1], 0) > image[1]) {
    builder.refuse_property("size", fmt::format("the crop reaches beyond the image of {} x {}", image[0], image[1]));
  }
  add_resampling(builder, input, Sampling::nearest, corner);
}

void build_focuser(NodeBuilder& builder) {
  const Flow input = image_input(builder);
  const int batch = input.value.length(0);
  ExpressionBuilder formulas(builder);
  formulas.define("whole", builder.add_constant("ones", Array::of_floats({batch, 1}, std::vector<float>(batch, 1))));
  std::vector<Flow> parts;
  for (const auto& [port, width] : {std::pair{1, 2}, std::pair{2, 1}}) {
    const Flow given = builder.differentiable_input(port);
    if (given.value && (given.value.columns() != width || (given.value.rows() != 1 && given.value.rows() != batch) ||
                        given.value.rank() > 2)) {
      builder.refuse_input(port, fmt::format("it must be [1, {0}] or [{1}, {0}], not {2}", width, batch,
                                             shape_text(given.value.shape())));
    }
    given.value ? formulas.define("given", given) : formulas.define("given", 1.0F);
    parts.push_back(formulas.let("part", "given * whole"));
  }
  const Flow placement = builder.add_flow("placement", Role::scratch, {batch, 3}, parts[0].delta || parts[1].delta);
  builder.add_task("forward", Stage::forward, tasks::ConcatForward{parts, placement.value});
  builder.add_task("backward", Stage::backward, tasks::ConcatBackward{parts, placement.delta});
  add_resampling(builder, input, Sampling::linear_into_zeros, {-1, -1}, placement);
}

NodeType resampler(NodeType type) {
  type.ports.insert(type.ports.begin(), {"input", "images"});
  type.properties.insert(type.properties.begin(), pair_property("size", "the size of the output", ""))->required = true;
  type.blocks = {{"output", "[batch, channels, height, width]"}};
  type.tasks = passing_tasks();
  return type;
}

}  // namespace

NodeType resize() {
  return resampler(
      {.name = "Resize",
       .summary = "Scales images, as PyTorch's interpolate does.",
       .properties = {{.name = "method",
                       .type = PropertyType::choice,
                       .help = "the interpolation; neither method antialiases when it shrinks an image",
                       .fallback = "bilinear",
                       .choices = {"nearest", "bilinear"}},
                      {.name = "rows",
                       .type = PropertyType::values,
                       .help = "for each row of the output, the input's row that it shows, counted from 0; "
                               "with bilinear, 0.5 lies between the first two. By default as in PyTorch"},
                      {.name = "columns",
                       .type = PropertyType::values,
                       .help = "for each column of the output, the input's column that it shows, counted like rows"}},
       .build = build_resize,
       .traits = {.independent_rows = true, .makes_nan = MakesNan::never}});
}

NodeType crop() {
  return resampler(
      {.name = "Crop",
       .summary = "Cuts a rectangle out of each image.",
       .properties = {pair_property(
           "corner", "the position of the rectangle's top left corner; by default the rectangle is centred", "", 0)},
       .build = build_crop,
       .traits = {.independent_rows = true, .makes_nan = MakesNan::never}});
}

NodeType focuser() {
  return resampler(
      {.name = "Focuser",
       .summary = "Takes a patch at a wired position and scale, with zeros beyond the image. Gradients reach all three "
                  "inputs.",
       .ports = {{"position",
                  "the patch's centre as x and y, from -1 to 1; one position for the whole batch, or one for each row"},
                 {"scale", "the patch's size as a fraction of the image's width and height, by default 1", true}},
       .build = build_focuser,
       .traits = {.independent_rows = true}});
}

}  // namespace ganglion::nodes
