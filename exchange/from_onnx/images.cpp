// Convolution, pooling and resizing. A line of pixels is an image one pixel high.
#include <algorithm>
#include <array>
#include <cmath>

#include "exchange/from_onnx/operation.hpp"

namespace ganglion::exchange {
namespace {

using Op = const Operation&;

// Also keeps the arithmetic from overflowing.
constexpr std::int64_t largest_setting = 30'000;

[[noreturn]] void refuse_long_stride() {
  refuse("runtimes differ on 'auto_pad' with a stride longer than the window; export the model with explicit 'pads'");
}

struct Slide {
  std::int64_t length = 1;
  std::int64_t size = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t before = 0;
  std::int64_t after = 0;

  std::int64_t reach() const { return (size - 1) * dilation + 1; }
  std::int64_t places() const { return (length + before + after - reach()) / stride + 1; }

  // Of the window at a place, how many taps lie from `first` to below `end`.
  std::int64_t taps_within(std::int64_t place, std::int64_t first, std::int64_t end) const {
    const std::int64_t start = place * stride - before;
    return std::min(start + size, end) - std::max(start, first);
  }
};

class Images {
 public:
  explicit Images(Op op) : op_(op), input_(op.wire(0)), axes_(input_.rank() - 2) {
    if (axes_ != 1 && axes_ != 2)
      refuse("its input has {} axes beside batch and channels, and Ganglion slides over one or two", axes_);
    if (input_.shape[0] != 1 || input_.batch_axis > 0) refuse("its first axis is not the batch");
    for (int axis = 0; axis < axes_; ++axis) at(axis).length = input_.shape[2 + axis];
  }

  int axes() const { return axes_; }
  std::int64_t channels() const { return input_.shape[1]; }
  Slide& at(int axis) { return slides[2 - axes_ + axis]; }

  Shape setting(const std::string& name, const Shape& fallback, std::int64_t least) const {
    Shape values = op_.get(name, fallback);
    if (values.size() != fallback.size() || std::ranges::min(values) < least ||
        std::ranges::max(values) > largest_setting)
      refuse("its '{}' cannot be {}", name, shape_text(values));
    return values;
  }

  void read_window(const Shape& kernel) {
    const Shape sizes = setting("kernel_shape", kernel, 1);
    const Shape strides = setting("strides", Shape(axes_, 1), 1);
    const Shape dilations = setting("dilations", Shape(axes_, 1), 1);
    const Shape pads = setting("pads", Shape(2 * kernel.size(), 0), 0);
    for (int axis = 0; axis < axes_; ++axis)
      at(axis) = {at(axis).length, sizes[axis], strides[axis], dilations[axis], pads[axis], pads[axes_ + axis]};
  }

  bool pads_by_itself() const { return op_.text("auto_pad", "").starts_with("SAME"); }

  void share_out_padding(Slide& slide, std::int64_t total) const {
    slide.before = op_.text("auto_pad", "") == "SAME_UPPER" ? total / 2 : total - total / 2;
    slide.after = total - slide.before;
  }

  void settle_padding() {
    for (Slide& slide : slides) {
      const std::int64_t last_start = (slide.length - 1) / slide.stride * slide.stride;
      const std::int64_t missing = last_start + slide.reach() - slide.length;
      if (pads_by_itself()) {
        // ONNX Runtime shares out the pixels that no window reaches too, and TensorFlow leaves them at the end.
        if (missing < (op_.text("auto_pad", "") == "SAME_UPPER" ? -1 : -2)) refuse_long_stride();
        share_out_padding(slide, std::max<std::int64_t>(0, missing));
      }
      if (slide.reach() > slide.length + slide.before + slide.after) refuse("its window is larger than its image");
    }
  }

  std::vector<Setting> window_settings(std::int64_t usual_stride) const {
    const auto& [y, x] = slides;
    std::vector<Setting> settings;
    const auto add = [&](const char* key, const Shape& sizes, std::int64_t usual) {
      if (std::ranges::count(sizes, usual) < std::ssize(sizes)) settings.push_back(Setting::of_sides(key, sizes));
    };
    add("size", {y.size, x.size}, 0);
    add("stride", {y.stride, x.stride}, usual_stride);
    add("dilation", {y.dilation, x.dilation}, 1);
    add("padding", {y.before, x.before, y.after, x.after}, 0);
    return settings;
  }

  Value add(const std::string& hint, const char* type, const std::vector<Setting>& settings,
            const Shape& sample) const {
    const Source images = op_.blueprint.reshaped(input_.source, {channels(), slides[0].length, slides[1].length});
    Shape shape{1, sample[0]};
    shape.insert(shape.end(), sample.end() - axes_, sample.end());
    return input_.from({op_.blueprint.add(hint, type, {images.name}, settings), sample}, shape);
  }

  std::array<Slide, 2> slides;

 private:
  Op op_;
  const Value& input_;
  int axes_;
};

// Returns the output's height and width.
Shape settle_transposed(Op op, Images& images, std::vector<Setting>& settings) {
  const Shape extras = images.setting("output_padding", Shape(images.axes(), 0), 0);
  Shape wanted;
  for (int axis = 0; axis < images.axes(); ++axis) wanted.push_back(images.at(axis).length * images.at(axis).stride);
  if (op.has("output_shape")) wanted = images.setting("output_shape", wanted, 1);
  Shape size(2 - images.axes(), 1);
  Shape added(2 - images.axes(), 0);
  for (int axis = 0; axis < images.axes(); ++axis) {
    Slide& slide = images.at(axis);
    const std::int64_t full = (slide.length - 1) * slide.stride + slide.reach() + extras[axis];
    const bool is_given = images.pads_by_itself() || op.has("output_shape");
    if (is_given && !op.has("output_shape") && full < wanted[axis]) refuse_long_stride();
    if (is_given) images.share_out_padding(slide, std::max<std::int64_t>(0, full - wanted[axis]));
    added.push_back(extras[axis] + (is_given ? std::max<std::int64_t>(0, wanted[axis] - full) : 0));
    size.push_back(is_given ? wanted[axis] : full - slide.before - slide.after);
  }
  if (added != Shape(2)) settings.push_back(Setting::of_sides("output_padding", added));
  return size;
}

Value convolution(Op op, bool is_transposed) {
  Images images(op);
  const Value& weights = op.constant(1);
  const std::int64_t groups = op.integer("group", 1);
  if (weights.rank() != images.axes() + 2 || weights.size() == 0 || groups < 1 || groups > images.channels())
    refuse("its weights of {} do not fit its input", shape_text(weights.shape));
  images.read_window({weights.shape.begin() + 2, weights.shape.end()});
  const std::int64_t filters = is_transposed ? weights.shape[1] * groups : weights.shape[0];
  std::vector<Setting> more;
  if (groups > 1) more.emplace_back("groups", groups);
  if (!op.has_input(2)) more.emplace_back("use_bias", "false");
  if (!is_transposed) images.settle_padding();
  const Shape size =
      is_transposed ? settle_transposed(op, images, more) : Shape{images.slides[0].places(), images.slides[1].places()};

  std::vector<Setting> settings = images.window_settings(1);
  settings.emplace(settings.begin(), "filters", filters);
  settings.insert(settings.end(), more.begin(), more.end());
  Value output = images.add(Operation::name_from(weights), is_transposed ? "TransposedConvolution" : "Convolution",
                            settings, {filters, size[0], size[1]});
  const Shape layout{weights.shape[0], weights.shape[1], images.axes() == 2 ? weights.shape[2] : 1,
                     weights.shape.back()};
  op.blueprint.give(output.source.name, "weights", layout, *weights.constant);
  if (op.has_input(2)) op.blueprint.give(output.source.name, "bias", {filters}, *op.weights(2, {filters}).constant);
  return output;
}

// Our average leaves the padding out, so one that counts it is a fixed share of ours.
Value counting_padding(Op op, const Value& average, const std::array<Slide, 2>& given) {
  const Shape& sample = average.source.sample;
  std::vector<double> shares = *expanded(Value::of({}, {1}), {sample[1], sample[2]}).constant;
  for (std::int64_t pixel = 0; pixel < std::ssize(shares); ++pixel) {
    for (const auto& [slide, place] :
         {std::pair{given[0], pixel / sample[2]}, std::pair{given[1], pixel % sample[2]}}) {
      shares[pixel] *= static_cast<double>(slide.taps_within(place, 0, slide.length)) /
                       static_cast<double>(slide.taps_within(place, -slide.before, slide.length + slide.after));
    }
  }
  if (std::ranges::min(shares) == 1) return average;
  return combined(op.blueprint, "with_padding", "{0} * {1}",
                  {average, Value::of({average.shape.begin() + 2, average.shape.end()}, shares)});
}

Value pooling(Op op, const std::string& kind) {
  Images images(op);
  images.read_window(Shape(images.axes(), 0));
  images.settle_padding();
  const std::array<Slide, 2> given = images.slides;
  for (Slide& slide : images.slides) {
    if (slide.dilation != 1) refuse("Ganglion's pooling has no dilation");
    // Rounding up adds a last window, if that starts inside the image.
    const std::int64_t covered = (slide.places() - 1) * slide.stride + slide.size;
    const std::int64_t next = slide.places() * slide.stride;
    if (op.integer("ceil_mode", 0) != 0 && covered < slide.before + slide.length + slide.after &&
        next < slide.before + slide.length)
      slide.after = next + slide.size - slide.before - slide.length;
  }
  const auto& [y, x] = images.slides;
  std::vector<Setting> settings = images.window_settings(y.size == x.size ? y.size : 0);
  settings.emplace(settings.begin(), "kind", kind);
  const Value output = images.add("pool", "Pooling", settings, {images.channels(), y.places(), x.places()});
  return op.integer("count_include_pad", 0) != 0 ? counting_padding(op, output, given) : output;
}

Value global_pooling(Op op, const std::string& kind) {
  const Images images(op);
  return images.add("pool", "Pooling", {{"kind", kind}, {"global", "true"}}, {images.channels(), 1, 1});
}

// Whether a Resize that lists no pixels reads these.
bool is_as_in_pytorch(const std::vector<double>& pixels, std::int64_t length, bool is_nearest) {
  const auto places = static_cast<double>(pixels.size());
  const auto whole = static_cast<double>(length);
  for (double place = 0; const double pixel : pixels) {
    const double ours = is_nearest ? std::floor(place * whole / places) : (place + 0.5) * whole / places - 0.5;
    if (std::abs(pixel - std::clamp(ours, 0.0, whole - 1)) > 2e-7 * whole) return false;
    ++place;
  }
  return true;
}

Setting listed_pixels(const char* key, const std::vector<double>& pixels) {
  Setting setting(key, Shape{});
  for (const double pixel : pixels) setting.value.items.push_back(yaml::Value::scalar(number_text(std::abs(pixel))));
  return setting;
}

Value resize(Op op) {
  Images images(op);
  op.require("antialias", 0);
  const std::string mode = op.text("mode", "nearest");
  if (op.has("axes") || op.text("keep_aspect_ratio_policy", "stretch") != "stretch" ||
      (mode != "nearest" && mode != "linear"))
    refuse("Ganglion resizes only by the nearest pixel or linearly, and to the size given");
  const bool has_sizes = op.has_input(3) && op.constant(3).size() > 0;
  const std::vector<double> given = op.has("scales") ? op.get<std::vector<double>>("scales", {})
                                                     : *op.constant(has_sizes         ? 3
                                                                    : op.has_input(2) ? 2
                                                                                      : 1)
                                                            .constant;
  const std::int64_t rows = op.wire(0).batch_axis == 0 ? op.batch : 1;
  if (std::ssize(given) != images.axes() + 2 || given[0] != static_cast<double>(has_sizes ? rows : 1) ||
      given[1] != static_cast<double>(has_sizes ? images.channels() : 1))
    refuse("Ganglion resizes only height and width");
  Shape size(2, 1);
  std::array<float, 2> scales{1, 1};
  for (int side = 2 - images.axes(); side < 2; ++side) {
    const auto length = static_cast<float>(images.slides.at(side).length);
    const auto wanted = static_cast<float>(given[images.axes() + side]);
    const float places = has_sizes ? wanted : length * wanted;
    if (!(places >= 1 && places <= largest_setting)) refuse("it resizes to {} pixels", places);
    size[side] = static_cast<std::int64_t>(places);
    scales.at(side) = has_sizes ? wanted / length : wanted;
  }
  if (size == Shape{images.slides[0].length, images.slides[1].length}) return op.input(0);

  std::vector<Setting> settings{{"size", size}, {"method", mode == "linear" ? "bilinear" : "nearest"}};
  for (const int side : {0, 1}) {
    const std::int64_t length = images.slides.at(side).length;
    const std::vector<double> pixels = source_pixels(op, length, size[side], scales.at(side));
    if (!is_as_in_pytorch(pixels, length, mode == "nearest"))
      settings.push_back(listed_pixels(side == 0 ? "rows" : "columns", pixels));
  }
  return images.add("", "Resize", settings, {images.channels(), size[0], size[1]});
}

}  // namespace

// They are a frozen convolution that copies each channel.
Value image_in_zeros(const Operation& op, const Shape& pads) {
  Images images(op);
  const int rank = images.axes() + 2;
  for (int axis = 0; axis < images.axes(); ++axis) {
    images.at(axis).before = pads[2 + axis];
    images.at(axis).after = pads[rank + 2 + axis];
  }
  std::vector<Setting> settings = images.window_settings(1);
  const std::int64_t channels = images.channels();
  settings.insert(settings.end(), {{"filters", channels}, {"groups", channels}, {"use_bias", "false"}});
  Value output =
      images.add("padded", "Convolution", settings, {channels, images.slides[0].places(), images.slides[1].places()});
  op.blueprint.give(output.source.name, "weights", {channels, 1, 1, 1},
                    *expanded(Value::of({}, {1}), {channels}).constant);
  op.blueprint.freeze(output.source.name);
  return output;
}

Value image_of_pixels(const Operation& op, const Shape& rows, const Shape& columns) {
  const Images images(op);
  const Shape size{std::ssize(rows), std::ssize(columns)};
  return images.add("padded", "Resize", {{"size", size}, {"method", "nearest"}, {"rows", rows}, {"columns", columns}},
                    {images.channels(), size[0], size[1]});
}

Translators image_operators() {
  return {{"Conv", single([](Op op) { return convolution(op, false); })},
          {"ConvTranspose", single([](Op op) { return convolution(op, true); })},
          {"MaxPool", single([](Op op) { return pooling(op, "max"); })},
          {"AveragePool", single([](Op op) { return pooling(op, "average"); })},
          {"GlobalMaxPool", single([](Op op) { return global_pooling(op, "max"); })},
          {"GlobalAveragePool", single([](Op op) { return global_pooling(op, "average"); })},
          {"Resize", single(resize)},
          {"Upsample", single(resize)}};
}

}  // namespace ganglion::exchange
