#include "gui/samples.hpp"

#include <QCoreApplication>
#include <QFile>
#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ganglion::gui {
namespace {

// Empty if they are not installed.
std::filesystem::path samples_folder() {
  std::error_code ignored;
  return std::filesystem::canonical(
      std::filesystem::path(QCoreApplication::applicationDirPath().toStdString()) / "../share/ganglion/projects",
      ignored);
}

// As they are, also if they are gzipped.
std::optional<std::string> bytes_of(const std::filesystem::path& path) {
  QFile file(path);
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored) || !file.open(QFile::ReadOnly))
    return std::nullopt;
  return file.readAll().toStdString();
}

}  // namespace

std::vector<std::filesystem::path> sample_files() {
  std::error_code ignored;
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(samples_folder(), ignored)) {
    if (entry.path().extension() == ".yaml") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

std::filesystem::path picture_of_sample(const std::filesystem::path& sample) {
  return sample.parent_path() / "pictures" / sample.filename().replace_extension(".png");
}

std::filesystem::path own_copy(const std::filesystem::path& file, const std::filesystem::path& folder) {
  const std::filesystem::path within = file.lexically_relative(samples_folder());
  const std::optional<std::string> bytes = within.empty() || *within.begin() == ".." ? std::nullopt : bytes_of(file);
  if (!bytes) return file;
  std::error_code ignored;
  std::filesystem::path copy = folder / within;
  for (int number = 2; std::filesystem::exists(std::filesystem::symlink_status(copy, ignored)); ++number) {
    if (std::filesystem::file_size(copy, ignored) == bytes->size() && bytes_of(copy) == bytes) return copy;
    copy.replace_filename(fmt::format("{}-{}{}", file.stem().string(), number, file.extension().string()));
  }
  std::filesystem::create_directories(copy.parent_path(), ignored);
  replace_file(copy, *bytes);
  return copy;
}

}  // namespace ganglion::gui
