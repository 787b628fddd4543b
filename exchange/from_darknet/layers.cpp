#include "exchange/from_darknet/layers.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion::exchange {
namespace {

Source activated(const DarknetStep& step, const Source& sum, const char* fallback, bool is_own_layer) {
  static const std::map<std::string, std::string> formulas{
      {"loggy", "2 * sigmoid(x) - 1"},
      {"ramp", "relu(x) + 0.1 * x"},
      {"hardtan", "clamp(x, -1, 1)"},
      {"relu6", "clamp(x, 0, 6)"},
      {"selu", "1.0507 * (relu(x) + 1.6732 * (exp(min(x, 0)) - 1))"},
      {"lhtan", "0.001 * x + 0.999 * clamp(x, 0, 1)"},
      {"plse", "0.01 * x + 0.115 * clamp(x, -4, 4) + 0.5"},
      {"mish", "x * tanh(relu(x) + log(1 + exp(-abs(x))))"}};
  const std::string name = step.section.text("activation", fallback);
  if (formulas.contains(name)) return step.blueprint.formula(step.name(name), formulas.at(name), {sum}, sum.sample);
  if (own_activation(name).empty()) refuse("Ganglion has no activation {}", quoted_start(name));
  return step.blueprint.activated(sum, own_activation(name), is_own_layer, slope_of(name));
}

const Shape& image_of(const DarknetStep& step) {
  if (step.input.sample.size() != 3) refuse("it needs an image, and its input is {}", shape_text(step.input.sample));
  return step.input.sample;
}

std::int64_t places(std::int64_t padded, std::int64_t reach, std::int64_t stride) {
  if (padded < reach) refuse("its window of {} is larger than its image of {}", reach, padded);
  return (padded - reach) / stride + 1;
}

Source add_norm(const DarknetStep& step, const Source& input, const DarknetNorm& norm, const Floats& bias) {
  const std::int64_t channels = input.sample.size() == 3 ? input.sample[0] : input.sample.back();
  const std::string node =
      step.blueprint.add(step.name("norm"), "BatchNorm", {input.name}, {{"epsilon", number_text(norm.epsilon)}});
  step.give_norm(node, "", norm, channels);
  step.give(node, "bias", {channels}, bias);
  return {node, input.sample};
}

// With batch norm, the bias comes after that.
Source finish_layer(const DarknetStep& step, const Source& sum, const DarknetLayer& layer) {
  step.give(sum.name, "weights", layer.shape, layer.weights);
  if (layer.norm) step.blueprint.set(sum.name, {"use_bias", "false"});
  if (!layer.norm) step.give(sum.name, "bias", {layer.shape[0]}, layer.bias);
  return activated(step, layer.norm ? add_norm(step, sum, *layer.norm, layer.bias) : sum, "logistic", true);
}

Source connected(const DarknetStep& step) {
  const std::int64_t units = step.section.integer("output", 1, 1);
  const Shape sample = step.input.sample.size() == 2 ? Shape{step.input.sample[0], units} : Shape{units};
  return finish_layer(step,
                      {step.blueprint.add(step.name("dense"), "Dense", {step.input.name}, {{"units", units}}), sample},
                      step.weights.take_connected(units, step.features(), step.has_norm()));
}

Shape strides_of(const darknet::Section& section) {
  const std::int64_t stride = section.integer("stride", 1, 1);
  return {section.integer("stride_y", stride, 1), section.integer("stride_x", stride, 1)};
}

Source convolutional(const DarknetStep& step) {
  const darknet::Section& section = step.section;
  const Shape& image = image_of(step);
  const std::int64_t filters = section.integer("filters", 1, 1);
  const std::int64_t size = section.integer("size", 1, 1);
  const std::int64_t groups = section.integer("groups", 1, 1);
  const std::int64_t dilation = size == 1 ? 1 : section.integer("dilation", 1, 1);
  const std::int64_t padding = dilation * (section.integer("pad", 0) != 0 ? size / 2 : section.integer("padding", 0));
  const Shape stride = strides_of(section);
  if (image[0] % groups != 0) refuse("{} groups do not divide its {} channels", groups, image[0]);

  std::vector<Setting> settings{{"filters", filters}, {"size", size}};
  if (stride != Shape{1, 1}) settings.push_back(Setting::of_sides("stride", stride));
  if (padding > 0) settings.emplace_back("padding", padding);
  if (dilation > 1) settings.emplace_back("dilation", dilation);
  if (groups > 1) settings.emplace_back("groups", groups);
  const auto along = [&](int axis) {
    return places(image[1 + axis] + 2 * padding, (size - 1) * dilation + 1, stride[axis]);
  };
  // Only the fork has dilation, and it sizes the output as if there were none.
  for (const int axis : {0, 1}) {
    const std::int64_t its_size = places(image[1 + axis] + 2 * padding / dilation, size, stride[axis]);
    if (step.weights.has_file() && its_size != along(axis))
      refuse(
          "Darknet reads {} pixels along a side where it computes {}, which scrambles the result; "
          "a dilation needs pad=1 and an odd size",
          its_size, along(axis));
  }
  return finish_layer(step,
                      {step.blueprint.add(step.name("conv"), "Convolution", {step.input.name}, settings),
                       {filters, along(0), along(1)}},
                      step.weights.take_convolution({filters, image[0] / groups, size, size}, step.has_norm()));
}

Source maxpool(const DarknetStep& step) {
  const Shape& image = image_of(step);
  const Shape stride = strides_of(step.section);
  const std::int64_t size = step.section.integer("size", step.section.integer("stride", 1, 1), 1);
  const std::int64_t padding = step.section.integer("padding", size - 1);
  const std::int64_t before = padding / 2;
  Shape sample{image[0]};
  Shape sides{before, before};
  for (const int axis : {0, 1}) {
    sample.push_back(places(image[1 + axis] + padding, size, stride[axis]));
    // Padding that no window reaches is left out, since windows inside the image are faster.
    sides.push_back(std::max<std::int64_t>(0, (sample.back() - 1) * stride[axis] + size - before - image[1 + axis]));
  }
  std::vector<Setting> settings{{"size", size}, Setting::of_sides("stride", stride)};
  if (sides != Shape(4)) settings.push_back(Setting::of_sides("padding", sides));
  return {step.blueprint.add(step.name("pool"), "Pooling", {step.input.name}, settings), sample};
}

Source avgpool(const DarknetStep& step) {
  const Shape sample{image_of(step)[0], 1, 1};
  return {
      step.blueprint.add(step.name("pool"), "Pooling", {step.input.name}, {{"kind", "average"}, {"global", "true"}}),
      sample};
}

Source batchnorm(const DarknetStep& step) {
  const std::int64_t channels = image_of(step)[0];
  const Floats bias = step.weights.is_of_the_fork() ? step.weights.take(channels) : Floats{};
  const DarknetNorm norm = step.weights.take_norm(channels);
  return add_norm(step, step.input, norm, bias.empty() ? Floats(norm.scale.size()) : bias);
}

Source dropout(const DarknetStep& step) {
  const double rate = step.section.number("probability", step.weights.has_the_forks_version() ? 0.2 : 0.5);
  return {step.blueprint.add(step.name("dropout"), "Dropout", {step.input.name}, {{"rate", number_text(rate)}}),
          step.input.sample};
}

Source softmax(const DarknetStep& step) {
  const std::int64_t groups = step.section.integer("groups", 1, 1);
  if (step.features() % groups != 0) refuse("{} groups do not divide its {} values", groups, step.features());
  const Shape flat = step.input.sample.size() == 3 ? Shape{step.features()} : step.input.sample;
  const std::int64_t width = step.features() / groups;
  Source logits = step.blueprint.reshaped(step.input, groups > 1 ? Shape{element_count(flat) / width, width} : flat);
  if (const double temperature = step.section.number("temperature", 1); temperature != 1)
    logits = step.blueprint.formula(step.name("tempered"), "x / " + number_text(temperature), {logits}, logits.sample);
  return step.blueprint.reshaped(step.blueprint.activated(logits, "softmax", false), flat);
}

const Source& layer_at(const DarknetStep& step, std::int64_t index) {
  const std::int64_t place = index < 0 ? index + std::ssize(step.earlier) : index;
  if (place < 0 || place >= std::ssize(step.earlier))
    refuse("it reads layer {}, which is none of those before it", index);
  return step.earlier[place];
}

std::int64_t& channels_of(Shape& sample) { return sample.size() == 3 ? sample[0] : sample.back(); }

Shape outline_of(Shape sample) {
  channels_of(sample) = 0;
  return sample;
}

Source channel_range(const DarknetStep& step, Source source, std::int64_t first, std::int64_t count) {
  if (std::exchange(channels_of(source.sample), count) == count) return source;
  return {step.blueprint.add(step.name("slice"), "Slice", {source.name}, {{"start", first}, {"end", first + count}}),
          source.sample};
}

// Parts of different sizes are laid end to end.
Source joined(const DarknetStep& step, std::vector<Source> parts) {
  if (parts.size() == 1) return parts[0];
  const bool fit = std::ranges::all_of(
      parts, [&](const Source& part) { return outline_of(part.sample) == outline_of(parts[0].sample); });
  Shape sample = fit ? outline_of(parts[0].sample) : Shape{0};
  std::vector<std::string> names;
  for (Source& part : parts) {
    if (!fit) part = step.blueprint.reshaped(part, {element_count(part.sample)});
    names.push_back(part.name);
    channels_of(sample) += channels_of(part.sample);
  }
  return {step.blueprint.add(step.name("route"), "Join", names), sample};
}

Source route(const DarknetStep& step) {
  const std::int64_t groups = step.section.integer("groups", 1, 1);
  std::vector<Source> parts;
  for (const std::int64_t index : step.section.integers("layers")) {
    Source whole = layer_at(step, index);
    const std::int64_t count = channels_of(whole.sample) / groups;
    if (count * groups != channels_of(whole.sample))
      refuse("{} groups do not divide the channels of layer {}", groups, index);
    parts.push_back(channel_range(step, whole, step.section.integer("group_id", 0) * count, count));
  }
  return joined(step, parts);
}

// Only the channels that both have are added.
Source sum_of_common(const DarknetStep& step, const std::string& formula, Source main, Source other) {
  const std::int64_t all = channels_of(main.sample);
  const std::int64_t common = std::min(all, channels_of(other.sample));
  const Source first = channel_range(step, main, 0, common);
  Source sum = step.blueprint.formula(step.name("shortcut"), formula, {first, channel_range(step, other, 0, common)},
                                      first.sample);
  return common == all ? sum : joined(step, {sum, channel_range(step, main, common, all - common)});
}

// A larger image is thinned out.
Source add_shortcut(const DarknetStep& step, const Source& main, Source other) {
  if (main.sample.size() != other.sample.size())
    refuse("it cannot add {} to {}", shape_text(other.sample), shape_text(main.sample));
  if (main.sample.size() == 3 && (other.sample[1] != main.sample[1] || other.sample[2] != main.sample[2])) {
    const std::int64_t stride = other.sample[2] / main.sample[2];
    if (stride == 0 || other.sample[1] / main.sample[1] != stride)
      refuse("Ganglion cannot add an image of {} to one of {}", shape_text(other.sample), shape_text(main.sample));
    const Shape size{main.sample[1], main.sample[2]};
    if (stride > 1)
      other.name = step.blueprint.add(step.name("thinned"), "Pooling", {other.name}, {{"size", 1}, {"stride", stride}});
    if (places(other.sample[1], 1, stride) != size[0] || places(other.sample[2], 1, stride) != size[1])
      other.name =
          step.blueprint.add(step.name("cropped"), "Crop", {other.name}, {{"size", size}, {"corner", std::int64_t{0}}});
    other.sample = {other.sample[0], size[0], size[1]};
  }
  const auto term = [&](const char* key, const std::string& name) {
    return step.section.number(key, 1) == 1 ? name : number_text(step.section.number(key, 1)) + " * " + name;
  };
  return sum_of_common(step, term("alpha", "x") + " + " + term("beta", "y"), main, other);
}

// The fork adds the values in the order of their memory, as far as both reach. It has no `alpha` or `beta`.
Source add_forks_shortcut(const DarknetStep& step, const Source& main, const Source& other) {
  if (outline_of(main.sample) == outline_of(other.sample)) return sum_of_common(step, "x + y", main, other);
  if (main.sample.size() == 2 || other.sample.size() == 2)
    refuse("it cannot add {} to {}", shape_text(other.sample), shape_text(main.sample));
  const Source flat_main = step.blueprint.reshaped(main, {element_count(main.sample)});
  const Source flat_other = step.blueprint.reshaped(other, {element_count(other.sample)});
  return step.blueprint.reshaped(sum_of_common(step, "x + y", flat_main, flat_other), main.sample);
}

Source shortcut(const DarknetStep& step) {
  Source sum = step.input;
  for (const std::int64_t index : step.section.integers("from")) {
    const Source& other = layer_at(step, index);
    sum = step.weights.has_the_forks_version() ? add_forks_shortcut(step, sum, other) : add_shortcut(step, sum, other);
  }
  return activated(step, sum, "linear", false);
}

Source upsample(const DarknetStep& step) {
  const Shape& image = image_of(step);
  const std::int64_t stride = step.section.integer("stride", 2, 1);
  const Shape size{image[1] * stride, image[2] * stride};
  const Source larger{
      step.blueprint.add(step.name("upsample"), "Resize", {step.input.name}, {{"size", size}, {"method", "nearest"}}),
      {image[0], size[0], size[1]}};
  const double scale = step.section.number("scale", 1);
  return step.blueprint.formula(step.name("scaled"), scale == 1 ? "x" : number_text(scale) + " * x", {larger},
                                larger.sample);
}

// As Darknet does outside training: the centre, and values from -1 to 1.
Source crop(const DarknetStep& step) {
  const Shape size{step.section.integer("crop_height", 1, 1), step.section.integer("crop_width", 1, 1)};
  const Source centre{step.blueprint.add(step.name("crop"), "Crop", {step.input.name}, {{"size", size}}),
                      {image_of(step)[0], size[0], size[1]}};
  return step.blueprint.formula(step.name("adjusted"), step.section.integer("noadjust", 0) != 0 ? "x" : "2 * x - 1",
                                {centre}, centre.sample);
}

Source activation(const DarknetStep& step) {
  return activated(step, step.input, step.section.type == "logistic" ? "logistic" : "linear", false);
}

Source unchanged(const DarknetStep& step) { return step.input; }

}  // namespace

void DarknetStep::give_norm(const std::string& node, const std::string& prefix, const DarknetNorm& norm,
                            std::int64_t channels) const {
  give(node, prefix + "scale", {channels}, norm.scale);
  give(node, prefix + "mean", {channels}, norm.mean);
  give(node, prefix + "variance", {channels}, norm.variance);
}

std::string own_activation(const std::string& darknet_name) {
  static const std::map<std::string, std::string> names{
      {"linear", "identity"}, {"logistic", "sigmoid"}, {"relu", "relu"},        {"tanh", "tanh"},
      {"elu", "elu"},         {"leaky", "leaky_relu"}, {"relie", "leaky_relu"}, {"swish", "silu"}};
  return names.contains(darknet_name) ? names.at(darknet_name) : "";
}

double slope_of(const std::string& darknet_name) { return darknet_name == "relie" ? 0.01 : 0.1; }

DarknetBuilder find_darknet_layer(const std::string& type) {
  static const std::map<std::string, DarknetBuilder> builders{
      {"connected", connected}, {"conn", connected},        {"convolutional", convolutional},
      {"conv", convolutional},  {"maxpool", maxpool},       {"max", maxpool},
      {"avgpool", avgpool},     {"avg", avgpool},           {"batchnorm", batchnorm},
      {"dropout", dropout},     {"softmax", softmax},       {"soft", softmax},
      {"route", route},         {"shortcut", shortcut},     {"upsample", upsample},
      {"crop", crop},           {"activation", activation}, {"logistic", activation},
      {"rnn", darknet_rnn},     {"gru", darknet_gru},       {"lstm", darknet_lstm},
      {"cost", unchanged},      {"yolo", unchanged},        {"gaussian_yolo", unchanged},
      {"region", unchanged},    {"detection", unchanged}};
  return builders.contains(type) ? builders.at(type) : nullptr;
}

}  // namespace ganglion::exchange
