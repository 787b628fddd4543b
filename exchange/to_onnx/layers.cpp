#include <algorithm>

#include "base/error.hpp"
#include "exchange/to_onnx/writer.hpp"
#include "kernels/layers/resample.hpp"

namespace ganglion::exchange {
namespace {

using It = const Exported&;

// A property of one number or several, with `count` values.
Shape sides(It it, const std::string& property, std::size_t count = 2) {
  const Shape& given = it.properties().sizes(property);
  Shape all;
  for (std::size_t index = 0; index < count; ++index) all.push_back(given[index % given.size()]);
  return all;
}

std::string dense(It it) {
  const bool with_bias = it.properties().boolean("use_bias");
  if (it.block.shape.size() != 2) return it.activated(it.linear(it.inputs[0], "", with_bias));
  Names inputs{it.as_rows(0), it.weight("weights")};
  if (with_bias) inputs.push_back(it.weight("bias"));
  return it.activated(it.writer.add("Gemm", inputs, {{"transB", std::int64_t{1}}}));
}

void require_images(It it) {
  if (it.block.shape.size() != 4) refuse("it takes sequences of images, and ONNX's operator takes only images");
}

std::string convolution(It it) {
  require_images(it);
  const bool is_transposed = it.properties().has("output_padding");
  onnx::Attributes attributes{{"kernel_shape", sides(it, "size")},
                              {"strides", sides(it, "stride")},
                              {"dilations", sides(it, "dilation")},
                              {"pads", sides(it, "padding", 4)},
                              {"group", it.properties().long_integer("groups")}};
  if (is_transposed) attributes["output_padding"] = sides(it, "output_padding");
  Names inputs{it.inputs[0], it.weight("weights")};
  if (it.properties().boolean("use_bias")) inputs.push_back(it.weight("bias"));
  return it.activated(it.writer.add(is_transposed ? "ConvTranspose" : "Conv", inputs, attributes));
}

std::string pooling(It it) {
  require_images(it);
  const std::string type = it.choice("kind") == "max" ? "MaxPool" : "AveragePool";
  if (it.properties().boolean("global")) return it.writer.add("Global" + type, {it.inputs[0]});
  return it.writer.add(type, {it.inputs[0]},
                       {{"kernel_shape", sides(it, "size")},
                        {"strides", sides(it, it.properties().has("stride") ? "stride" : "size")},
                        {"pads", sides(it, "padding", 4)}});
}

// `look_up` gets whole numbers, in the output's shape without its last axis. ONNX would round a fraction and count a
// negative index from the end, where ours gives NaN.
std::string by_index(It it, std::int64_t count, const std::function<std::string(const std::string&)>& look_up) {
  constexpr std::int64_t int64_type = 7;
  GraphWriter& writer = it.writer;
  Shape sample(it.block.shape.begin() + 1, it.block.shape.end() - 1);
  const std::string given = writer.reshaped(it.inputs[0], sample);
  const std::string is_known = add_formula(writer, "x == clamp(floor(x), 0, last)",
                                           {{"x", given}, {"last", writer.number(static_cast<double>(count - 1))}});
  const std::string index = add_formula(writer, "where(known, x, 0)", {{"known", is_known}, {"x", given}});
  const std::string found = look_up(writer.add("Cast", {index}, {{"to", int64_type}}));
  sample.push_back(1);
  return add_formula(writer, "where(known, x, nan)", {{"known", writer.reshaped(is_known, sample)}, {"x", found}});
}

std::string embedding(It it) {
  return by_index(it, it.simulation.model().find_block(it.address_of("weights"))->shape[0],
                  [&](const std::string& index) {
                    return it.writer.add("Gather", {it.weight("weights"), index});
                  });
}

std::string one_hot(It it) {
  const std::string off_and_on = it.writer.store(it.node.address + ".values", {2}, std::vector<float>{0, 1});
  return by_index(it, it.block.shape.back(), [&](const std::string& index) {
    return it.writer.add("OneHot", {index, it.writer.integers({it.block.shape.back()}), off_and_on});
  });
}

std::string prediction(It it) {
  const std::string kind = it.choice("kind");
  if (kind == "softmax_cross_entropy") return it.writer.add("Softmax", {it.as_rows(0)});
  return kind == "sigmoid_cross_entropy" ? it.writer.add("Sigmoid", {it.inputs[0]}) : it.inputs[0];
}

std::string batch_norm(It it) {
  if (it.channel_axis() != 1) return it.activated(it.normalized(it.inputs[0], ""));
  return it.activated(
      it.writer.add("BatchNormalization",
                    {it.inputs[0], it.weight("scale"), it.weight("bias"), it.weight("mean"), it.weight("variance")},
                    {{"epsilon", it.properties().precise_number("epsilon")}}));
}

std::string layer_norm(It it) {
  return it.activated(it.writer.add("LayerNormalization", {it.inputs[0], it.weight("scale"), it.weight("bias")},
                                    {{"epsilon", it.properties().precise_number("epsilon")},
                                     {"axis", std::int64_t{it.block.holds_images() ? 1 : -1}}}));
}

// Opset 17 has no operator for this norm or the next, so they are written as PyTorch writes them.
std::string rms_norm(It it) {
  GraphWriter& writer = it.writer;
  const std::string rows = it.as_rows(0);
  const std::string mean = writer.add("ReduceMean", {writer.add("Mul", {rows, rows})}, {{"axes", Shape{-1}}});
  const std::string result = add_formula(writer, "x / sqrt(mean + epsilon) * scale",
                                         {{"x", rows},
                                          {"mean", mean},
                                          {"epsilon", writer.number(it.properties().precise_number("epsilon"))},
                                          {"scale", it.weight("scale", {element_count(it.values("scale").shape)})}});
  return it.activated(it.block.holds_images() ? writer.reshaped(result, sample_of(it.block.shape)) : result);
}

std::string group_norm(It it) {
  GraphWriter& writer = it.writer;
  const std::int64_t groups = it.properties().long_integer("groups");
  const auto filled = [&](const char* name, float value) {
    return writer.store(it.node.address + name, {groups}, std::vector<float>(groups, value));
  };
  // Each time step of a sequence is a row of its own.
  Shape channels(it.block.shape.begin() + it.channel_axis(), it.block.shape.end());
  const std::string grouped =
      writer.add("Reshape", {it.inputs[0], writer.integers({-1, groups, element_count(channels) / groups})});
  const std::string plain = writer.add("InstanceNormalization", {grouped, filled(".ones", 1), filled(".zeros", 0)},
                                       {{"epsilon", it.properties().precise_number("epsilon")}});
  std::fill(channels.begin() + 1, channels.end(), 1);
  return it.activated(add_formula(writer, "x * scale + bias",
                                  {{"x", writer.add("Reshape", {plain, writer.add("Shape", {it.inputs[0]})})},
                                   {"scale", it.weight("scale", channels)},
                                   {"bias", it.weight("bias", channels)}}));
}

std::string gaussian_sample(It it) {
  const Shape& shape = it.block.shape;
  const std::int64_t axis = it.channel_axis();
  const bool has_sigma = it.properties().has("sigma");
  std::string mean = has_sigma ? it.inputs[0] : it.writer.range(it.inputs[0], axis, 0, shape[axis]);
  if (it.inputs.back().empty()) {
    it.warnings.insert(
        fmt::format("'{}' gives its mean, without noise; wire its 'noise' to make that an input", it.node.address));
    return mean;
  }
  const std::string sigma =
      has_sigma ? it.writer.number(it.properties().precise_number("sigma"))
                : add_formula(it.writer, "exp(0.5 * x)",
                              {{"x", it.writer.range(it.inputs[0], axis, shape[axis], 2 * shape[axis])}});
  return add_formula(it.writer, "mean + sigma * noise",
                     {{"mean", mean},
                      {"sigma", sigma},
                      {"noise", it.writer.reshaped(it.inputs.back(), {shape.begin() + 1, shape.end()})}});
}

std::string gaussian(It it) {
  std::string sample = gaussian_sample(it);
  if (it.inputs[1].empty()) return sample;
  const Shape& shape = it.block.shape;
  const std::string& noise = it.inputs.back();
  return add_formula(
      it.writer, "where(generate, noise, sample)",
      {{"generate", it.along_rows(1, shape.size())},
       {"noise", noise.empty() ? it.writer.number(0) : it.writer.reshaped(noise, {shape.begin() + 1, shape.end()})},
       {"sample", sample}});
}

// Along the height or the width, at the pixels that the node lists or else at its usual ones.
std::string resampled(It it, const std::string& images, std::int64_t axis) {
  const char* const listing = axis == 2 ? "rows" : "columns";
  const auto length = static_cast<int>(it.input_shapes[0][axis]);
  const kernels::SampledAxis sampled{length, static_cast<int>(it.block.shape[axis]), -1,
                                     it.properties().choice<kernels::Sampling>("method")};
  Shape firsts;
  Shape seconds;
  std::vector<float> shares;
  for (int place = 0; place < sampled.places; ++place) {
    const kernels::Interpolation at =
        it.properties().has(listing)
            ? kernels::Interpolation::around(it.properties().values(listing).values<float>()[place])
            : sampled.at(place, 0, 1);
    firsts.push_back(at.first);
    seconds.push_back(std::min(at.first + 1, length - 1));
    shares.push_back(at.share);
  }
  const auto picked = [&](const Shape& pixels) {
    return it.writer.add("Gather", {images, it.writer.integers(pixels)}, {{"axis", axis}});
  };
  if (sampled.sampling == kernels::Sampling::nearest) return picked(firsts);
  const Shape shape = axis == 2 ? Shape{sampled.places, 1} : Shape{sampled.places};
  return add_formula(it.writer, "a + share * (b - a)",
                     {{"a", picked(firsts)},
                      {"b", picked(seconds)},
                      {"share", it.writer.store(it.node.address + "." + listing, shape, shares)}});
}

std::string resize(It it) {
  const bool is_nearest = it.choice("method") == "nearest";
  const Shape size = sides(it, "size");
  // A runtime divides by a rounded scale, and so may land on the pixel before, unless the scale is a whole number.
  const bool has_whole_scales = size[0] % it.input_shapes[0][2] == 0 && size[1] % it.input_shapes[0][3] == 0;
  if (it.properties().has("rows") || it.properties().has("columns") || (is_nearest && !has_whole_scales))
    return resampled(it, resampled(it, it.inputs[0], 3), 2);
  const std::string planes = it.writer.add("Shape", {it.inputs[0]}, {{"end", std::int64_t{2}}});
  const std::string sizes = it.writer.add("Concat", {planes, it.writer.integers(size)}, {{"axis", std::int64_t{0}}});
  return it.writer.add("Resize", {it.inputs[0], "", "", sizes},
                       {{"mode", std::string(is_nearest ? "nearest" : "linear")},
                        {"nearest_mode", std::string("floor")},
                        {"coordinate_transformation_mode", std::string(is_nearest ? "asymmetric" : "half_pixel")}});
}

std::string crop(It it) {
  std::string part = it.inputs[0];
  for (const int axis : {2, 3}) {
    const std::int64_t size = it.block.shape[axis];
    const std::int64_t first =
        it.properties().has("corner") ? sides(it, "corner")[axis - 2] : (it.input_shapes[0][axis] - size) / 2;
    part = it.writer.range(part, axis, first, first + size);
  }
  return part;
}

std::string focuser(It it) {
  const Shape size = sides(it, "size");
  const auto offset = [](std::int64_t place, std::int64_t places) {
    return static_cast<float>(2 * place + 1) / static_cast<float>(places) - 1;
  };
  std::vector<float> offsets;
  for (std::int64_t pixel = 0; pixel < size[0] * size[1]; ++pixel)
    offsets.insert(offsets.end(), {offset(pixel % size[1], size[1]), offset(pixel / size[1], size[0])});
  GraphWriter& writer = it.writer;
  const std::string grid =
      add_formula(writer, "centre + scale * offsets",
                  {{"centre", writer.reshaped(it.inputs[1], {1, 1, 2})},
                   {"scale", it.inputs[2].empty() ? writer.number(1) : writer.reshaped(it.inputs[2], {1, 1, 1})},
                   {"offsets", writer.store(it.node.address + ".offsets", {1, size[0], size[1], 2}, offsets)}});
  const std::string rows = writer.add("Shape", {it.inputs[0]}, {{"end", std::int64_t{1}}});
  const std::string shape = writer.add("Concat", {rows, writer.integers({1, 1, 1})}, {{"axis", std::int64_t{0}}});
  return writer.add("GridSample", {it.inputs[0], writer.add("Expand", {grid, shape})});
}

}  // namespace

Exporters layer_exporters() {
  return {{"Dense", dense},
          {"Convolution", convolution},
          {"TransposedConvolution", convolution},
          {"Pooling", pooling},
          {"Embedding", embedding},
          {"OneHot", one_hot},
          {"BatchNorm", batch_norm},
          {"LayerNorm", layer_norm},
          {"RMSNorm", rms_norm},
          {"GroupNorm", group_norm},
          {"Gaussian", gaussian},
          {"Loss", prediction, "prediction"},
          {"Activation", [](It it) { return it.activated(it.inputs[0]); }},
          {"Dropout", [](It it) { return it.inputs[0]; }},
          {"Augment", [](It it) { return it.inputs[0]; }},
          {"Resize", resize},
          {"Crop", crop},
          {"Focuser", focuser}};
}

}  // namespace ganglion::exchange
