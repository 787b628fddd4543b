#include "formats/images/cifar.hpp"

#include <algorithm>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t image_bytes = std::size_t{3} * 32 * 32;

std::vector<fs::path> training_files(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const char* name : {"data_batch_1", "data_batch_2", "data_batch_3", "data_batch_4", "data_batch_5", "train"}) {
    if (const fs::path file = folder / fmt::format("{}.bin", name); fs::is_regular_file(file)) files.push_back(file);
  }
  return files;
}

// One in CIFAR-10, and two in CIFAR-100.
std::size_t labels_of_a_record(const fs::path& path, std::size_t size) {
  const bool fits_one = size % (image_bytes + 1) == 0;
  const bool fits_two = size % (image_bytes + 2) == 0;
  if (size == 0 || (!fits_one && !fits_two)) {
    refuse("{} has {} bytes, which are not whole CIFAR records of 3,073 or 3,074", path.filename().string(),
           with_commas(static_cast<std::int64_t>(size)));
  }
  return fits_one && (!fits_two || path.filename().string().find("batch") != std::string::npos) ? 1 : 2;
}

std::vector<Label> read_names(const fs::path& list) {
  std::vector<Label> labels;
  std::istringstream lines(fs::is_regular_file(list) ? decode_text(read_file(list, limits::project_bytes)) : "");
  for (std::string line; std::getline(lines, line);) {
    if (!trimmed(line).empty()) labels.push_back({std::string(trimmed(line)), list.filename().string()});
  }
  return labels;
}

SampleSet read_records(const std::vector<fs::path>& files, bool coarse) {
  Array images{ElementType::u8, {0, 3, 32, 32}, {}};
  Array classes{ElementType::u8, {0}, {}};
  std::vector<Label> names;
  for (const fs::path& file : files) {
    const std::string content = read_file(file, limits::text_bytes);
    const std::size_t labels = labels_of_a_record(file, content.size());
    if (coarse && labels == 1) refuse("only CIFAR-100 has coarse labels");
    const std::size_t count = labels == 1 ? 10 : coarse ? 20 : 100;
    names = read_names(file.parent_path() / (labels == 1 ? "batches.meta.txt"
                                             : coarse    ? "coarse_label_names.txt"
                                                         : "fine_label_names.txt"));
    if (names.size() != count) names.clear();
    for (auto rest = std::as_bytes(std::span(content)); !rest.empty(); rest = rest.subspan(labels + image_bytes)) {
      const std::byte label = rest[coarse ? 0 : labels - 1];
      if (std::to_integer<std::size_t>(label) >= count) {
        refuse("record {} of {} has the label {}, and CIFAR's end at {}",
               (content.size() - rest.size()) / (labels + image_bytes) + 1, file.filename().string(),
               std::to_integer<int>(label), count - 1);
      }
      classes.bytes.push_back(label);
      const std::span<const std::byte> image = rest.subspan(labels, image_bytes);
      images.bytes.insert(images.bytes.end(), image.begin(), image.end());
    }
  }
  images.shape[0] = classes.shape[0] = std::ssize(classes.bytes);
  SampleSet set{Samples::of(std::move(images)), Samples::of(std::move(classes), std::move(names))};
  set.targets->has_fixed_order = true;
  return set;
}

}  // namespace

bool is_cifar(const fs::path& path) {
  if (fs::is_directory(path)) return !training_files(path).empty();
  if (!path.filename().string().ends_with(".bin") || !fs::is_regular_file(path)) return false;
  const std::size_t size = fs::file_size(path);
  return (size > 0 && (size % (image_bytes + 1) == 0 || size % (image_bytes + 2) == 0)) ||
         path.filename().string().find("_batch") != std::string::npos;
}

SampleSets read_cifar(const fs::path& path, bool coarse) {
  if (!fs::is_directory(path)) return {read_records({path}, coarse), {}};
  SampleSets sets{read_records(training_files(path), coarse), {}};
  for (const char* name : {"test_batch.bin", "test.bin"}) {
    if (fs::is_regular_file(path / name)) sets.test = read_records({path / name}, coarse);
  }
  return sets;
}

}  // namespace ganglion
