#include "formats/images/image.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace ganglion {
namespace {

Image upright_planes(const Pixels& pixels) {
  const int turn = pixels.orientation;
  const bool swaps = turn >= 5;
  const bool flips_x = turn == 2 || turn == 3 || turn == 7 || turn == 8;
  const bool flips_y = turn == 3 || turn == 4 || turn == 6 || turn == 7;
  Image image{
      pixels.channels < 3 ? 1 : 3, swaps ? pixels.width : pixels.height, swaps ? pixels.height : pixels.width, {}};
  const unsigned white = image.white = pixels.has_16_bits ? 65535 : 255;
  const auto value_at = [&](std::size_t index) -> unsigned {
    return pixels.has_16_bits ? 256 * pixels.values[2 * index] + pixels.values[2 * index + 1] : pixels.values[index];
  };
  image.values.reserve(std::size_t{1} * image.channels * image.height * image.width);
  for (int channel = 0; channel < image.channels; ++channel) {
    for (int y = 0; y < image.height; ++y) {
      for (int x = 0; x < image.width; ++x) {
        const std::size_t row = flips_y ? pixels.height - 1 - (swaps ? x : y) : swaps ? x : y;
        const std::size_t column = flips_x ? pixels.width - 1 - (swaps ? y : x) : swaps ? y : x;
        const std::size_t pixel = (row * pixels.width + column) * pixels.channels;
        const unsigned alpha = pixels.channels % 2 == 0 ? value_at(pixel + pixels.channels - 1) : white;
        image.values.push_back((value_at(pixel + channel) * alpha + white * (white - alpha) + white / 2) / white);
      }
    }
  }
  return image;
}

// Each line of `from` values becomes one of `to`, by a triangle filter. Within each plane the result is transposed.
template <class Value>
std::vector<float> resample_lines(const std::vector<Value>& values, int lines, int from, int to) {
  const double step = static_cast<double>(from) / to;
  const double reach = std::max(step, 1.0);
  const std::size_t all_lines = values.size() / from;
  std::vector<float> result(all_lines * to);
  for (int place = 0; place < to; ++place) {
    const double centre = (place + 0.5) * step;
    const int first = std::max(0, static_cast<int>(centre - reach));
    std::vector<float> weights;
    float total = 0;
    for (int i = first; i < from && i < centre + reach; ++i)
      total += weights.emplace_back(std::max(0.0, 1 - std::abs(i + 0.5 - centre) / reach));
    for (std::size_t line = 0; line < all_lines; ++line) {
      float sum = 0;
      for (std::size_t i = 0; i < weights.size(); ++i) sum += weights[i] * values[line * from + first + i];
      result[(line / lines * to + place) * lines + line % lines] = sum / total;
    }
  }
  return result;
}

Image with_channels(Image image, int channels) {
  const std::size_t plane = std::size_t{1} * image.height * image.width;
  std::vector<std::uint16_t>& values = image.values;
  for (std::size_t i = 0; i < plane && channels < image.channels; ++i)
    values[i] = (299 * values[i] + 587 * values[plane + i] + 114 * values[2 * plane + i] + 500) / 1000;
  values.resize(plane * channels);
  for (int channel = image.channels; channel < channels; ++channel)
    std::copy_n(values.data(), plane, &values[channel * plane]);
  image.channels = channels;
  return image;
}

}  // namespace

bool is_png(std::string_view start) { return start.starts_with("\x89PNG"); }
bool is_jpeg(std::string_view start) { return start.starts_with("\xFF\xD8\xFF"); }

Pixels Pixels::of_size(int channels, std::int64_t height, std::int64_t width) {
  if (height * width > limits::image_pixels)
    refuse("it has {} x {} pixels, and an image may have {}", width, height, with_commas(limits::image_pixels));
  Pixels pixels{channels, static_cast<int>(height), static_cast<int>(width), {}};
  pixels.values.reserve(channels * height * width);
  return pixels;
}

int exif_orientation(std::string_view tiff) {
  constexpr std::size_t orientation_tag = 0x112;
  constexpr std::size_t entry_bytes = 12;
  const auto number = [&](std::size_t position, std::size_t size) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < size && position + size <= tiff.size(); ++i)
      value = value << 8U | static_cast<std::uint8_t>(tiff[position + (tiff[0] == 'M' ? i : size - 1 - i)]);
    return value;
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t index = 0; index < number(directory, 2); ++index) {
    const std::size_t entry = directory + 2 + index * entry_bytes;
    const std::size_t value = number(entry + 8, 2);
    if (number(entry, 2) == orientation_tag && value >= 1 && value <= 8) return static_cast<int>(value);
  }
  return 1;
}

Image decode_image(std::string_view content) {
  if (!is_png(content) && !is_jpeg(content)) refuse("it is neither a PNG nor a JPEG image");
  return upright_planes(is_png(content) ? decode_png(content) : decode_jpeg(content));
}

Image fitted(Image image, int channels, int height, int width) {
  if (image.height != height || image.width != width) {
    const std::vector<float> values =
        resample_lines(resample_lines(image.values, image.height, image.width, width), width, image.height, height);
    image = {image.channels, height, width, std::vector<std::uint16_t>(values.size()), image.white};
    std::ranges::transform(values, image.values.begin(), [](float value) { return std::lround(value); });
  }
  return with_channels(std::move(image), channels);
}

}  // namespace ganglion
