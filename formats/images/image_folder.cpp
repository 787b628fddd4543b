#include "formats/images/image_folder.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/images/image.hpp"
#include "formats/samples/sample_files.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;

// 16 bits become floats from 0 to 255 too, so that one `scale` suits all images.
Array array_of(const Image& image) {
  constexpr float steps_in_a_byte = 257;
  Array array = Array::zeros(image.white == 255 ? ElementType::u8 : ElementType::f32,
                             {image.channels, image.height, image.width});
  if (array.type == ElementType::u8) {
    std::ranges::copy(image.values, array.values<std::uint8_t>().begin());
  } else {
    std::ranges::transform(image.values, array.values<float>().begin(),
                           [](float value) { return value / steps_in_a_byte; });
  }
  return array;
}

// Beside an image with colours or 16 bits, the others get those too.
Array stacked(std::vector<Array> images) {
  Shape shape = images[0].shape;
  ElementType type = ElementType::u8;
  for (const Array& image : images) {
    shape[0] = std::max(shape[0], image.shape[0]);
    if (image.type != ElementType::u8) type = image.type;
  }
  shape.insert(shape.begin(), std::ssize(images));
  limits::require_memory(element_count(shape) * element_size(type), "all images, at this size,");
  Array all = Array::zeros(type, shape);
  auto next = all.bytes.begin();
  for (Array& image : images) {
    const Array own = image.type == type ? std::move(image) : to_float32(std::move(image));
    for (std::int64_t channel = 0; channel < shape[1]; channel += own.shape[0])
      next = std::ranges::copy(own.bytes, next).out;
  }
  return all;
}

Samples read_pixels(const fs::path& folder, const std::vector<std::string>& names, const Shape& shape) {
  const bool is_fitted = shape.size() == 3 && (shape[0] == 1 || shape[0] == 3);
  std::vector<Array> images;
  for (const std::string& name : names) {
    try {
      Image image = decode_image(read_file(folder / name, limits::text_bytes));
      const std::int64_t values = is_fitted ? element_count(shape) : std::ssize(image.values);
      limits::require_memory(element_count({2, std::ssize(names), values, image.white == 255 ? 1 : 4}),
                             "all images, at this size,");
      if (is_fitted) image = fitted(std::move(image), shape[0], shape[1], shape[2]);
      images.push_back(array_of(image));
    } catch (const InputError& error) {
      refuse("{}: {}", name, error.what());
    }
    const Shape& first = images.front().shape;
    if (const Shape& last = images.back().shape; last[1] != first[1] || last[2] != first[2]) {
      refuse("{} has {} x {} pixels and {} has {} x {}; a 'shape' such as [3, 64, 64] fits them all to one size",
             names[0], first[2], first[1], name, last[2], last[1]);
    }
  }
  return Samples::of(stacked(std::move(images)));
}

SampleSet read_image_files(const SampleFiles& files, const Shape& shape, bool wants_classes) {
  if (files.names.empty()) {
    refuse("the folder {} holds neither PNG or JPEG images, WAV sounds nor CIFAR's .bin files",
           files.folder.filename().string());
  }
  SampleSet set{.targets = wants_classes ? classes_of(files.names) : std::nullopt, .file_names = files.names};
  set.features = read_pixels(files.folder, files.names, shape);
  return set;
}

}  // namespace

// Other kinds of image are listed too, so that they are refused and not left out in silence.
bool is_named_as_an_image(const fs::path& path) {
  static const std::set<std::string> endings{".png", ".jpg",  ".jpeg", ".jpe",  ".jfif", ".gif", ".bmp",
                                             ".tif", ".tiff", ".webp", ".heic", ".avif", ".ppm", ".pgm"};
  return endings.contains(folded(path.extension().string()));
}

SampleSets read_images(const fs::path& path, const Shape& shape, bool wants_classes) {
  const auto [training, test] = find_sample_files(path, is_named_as_an_image, wants_classes);
  SampleSets sets{read_image_files(training, shape, wants_classes), {}};
  if (test) sets.test = read_image_files(*test, sets.training.features->row_shape(), true);
  return sets;
}

}  // namespace ganglion
