#include "formats/images/image_folder.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/images/image.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;

bool is_hidden(const fs::path& path) {
  return path.filename().string().starts_with('.') || path.filename() == "__MACOSX";
}

// Other kinds of image are listed too, so that they are refused and not left out in silence.
bool is_named_as_an_image(const fs::path& path) {
  static const std::set<std::string> endings{".png", ".jpg",  ".jpeg", ".jpe",  ".jfif", ".gif", ".bmp",
                                             ".tif", ".tiff", ".webp", ".heic", ".avif", ".ppm", ".pgm"};
  return endings.contains(folded(path.extension().string()));
}

void list_images(const fs::path& folder, const std::string& prefix, std::vector<std::string>& names) {
  constexpr int deepest = 16;
  if (std::ranges::count(prefix, '/') > deepest) refuse("its folders nest more than {} deep, at {}", deepest, prefix);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = prefix + entry.path().filename().string();
    if (is_hidden(entry.path())) continue;
    if (entry.is_directory()) {
      list_images(entry.path(), name + "/", names);
    } else if (is_named_as_an_image(entry.path())) {
      names.push_back(name);
    }
  }
}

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

std::optional<Samples> classes_of(const std::vector<std::string>& names) {
  const auto is_loose = [](const std::string& name) { return name.find('/') == std::string::npos; };
  if (std::ranges::all_of(names, is_loose)) return std::nullopt;
  if (const auto loose = std::ranges::find_if(names, is_loose); loose != names.end())
    refuse("{} lies in no class's folder", *loose);
  std::vector<Label> labels;
  std::vector<float> indices;
  std::map<std::string, std::size_t> known;
  for (const std::string& name : names) {
    const auto [entry, is_new] = known.emplace(name.substr(0, name.find('/')), labels.size());
    if (is_new) labels.push_back({entry->first, name});
    indices.push_back(static_cast<float>(entry->second));
  }
  Samples classes = Samples::of(Array::of_floats({std::ssize(indices)}, indices), std::move(labels));
  classes.has_fixed_order = true;
  return classes;
}

SampleSet read_folder(const fs::path& folder, const Shape& shape, bool wants_classes) {
  SampleSet set;
  list_images(folder, "", set.file_names);
  if (set.file_names.empty())
    refuse("the folder {} holds neither PNG or JPEG images nor CIFAR's .bin files", folder.filename().string());
  std::ranges::sort(set.file_names, [](const std::string& a, const std::string& b) {
    const std::string first = a.substr(0, a.find('/'));
    const std::string second = b.substr(0, b.find('/'));
    return first == second ? comes_before(a, b) : comes_before(first, second);
  });
  if (wants_classes) set.targets = classes_of(set.file_names);
  set.features = read_pixels(folder, set.file_names, shape);
  return set;
}

std::optional<fs::path> find_subfolder(const fs::path& folder, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.is_directory() && folded(entry.path().filename().string()) == name) return entry.path();
    }
  }
  return std::nullopt;
}

std::optional<fs::path> only_subfolder(const fs::path& folder) {
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!is_hidden(entry.path()) && (entry.is_directory() || is_named_as_an_image(entry.path())))
      found.push_back(entry.path());
  }
  return found.size() == 1 && fs::is_directory(found[0]) && !fs::is_symlink(found[0]) ? std::optional(found[0])
                                                                                      : std::nullopt;
}

// As an archive unpacks to, or a lone `train`.
bool is_wrapper(const fs::path& folder) {
  return std::none_of(fs::directory_iterator(folder), {}, [](const fs::directory_entry& entry) {
    return !is_hidden(entry.path()) && is_named_as_an_image(entry.path());
  });
}

}  // namespace

SampleSets read_images(const fs::path& path, const Shape& shape, bool wants_classes) {
  if (!fs::is_directory(path)) {
    const std::vector<std::string> names{path.filename().string()};
    return {{read_pixels(path.parent_path(), names, shape), {}, names}, {}};
  }
  if (const std::optional<fs::path> inner = wants_classes ? only_subfolder(path) : std::nullopt;
      inner && is_wrapper(*inner))
    return read_images(*inner, shape, true);
  // `train` beside others may be a class of vehicles.
  const std::optional<fs::path> training = find_subfolder(path, {"train", "training"});
  const std::optional<fs::path> test =
      find_subfolder(path, {"test", "testing", "val", "valid", "validation", "eval", "dev"});
  if (!wants_classes || !training || !test) return {read_folder(path, shape, wants_classes), {}};
  SampleSets sets{read_folder(*training, shape, true), {}};
  sets.test = read_folder(*test, sets.training.features->row_shape(), true);
  return sets;
}

}  // namespace ganglion
