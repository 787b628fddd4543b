// The one way in which any front writes a user's file. docs/checkpoints.md has the rules.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace ganglion {

enum class FileKind {
  checkpoint,
  weights,
  project,
  generated_project,
  log,
  table,
  array,
  onnx,
  picture,
  spikes,
  nir,
  sweep_result,  // in a sweep's own folder, so whatever stands in its place is an edited result
  chart,
};

// Tells whether a file is still the one that was read or written.
struct FileVersion {
  std::uint64_t inode = 0;  // 0 if there is no file
  std::int64_t bytes = 0;
  std::int64_t nanoseconds = 0;

  static FileVersion of(const std::filesystem::path& path);
  bool operator==(const FileVersion&) const = default;
};

class OutputFile {
 public:
  // Throws an InputError if the file cannot be written, is of another kind, or has another writer. Changes nothing.
  // `header` is the first line of a log or a table, or the first columns of spikes.
  OutputFile(std::filesystem::path path, FileKind kind, std::string header = "");

  const std::filesystem::path& path() const { return path_; }

  // `write` must replace the file by a rename, unless it is a log. What the file held is first kept under another name,
  // unless it is `own`, or an earlier result of this kind that nobody has changed. The result then tells the user of
  // that.
  std::vector<std::string> replace(const std::function<void()>& write, const FileVersion& own = {}) const;
  std::vector<std::string> replace(std::string_view content, const FileVersion& own = {}) const;

 private:
  // Empty unless the file is worth keeping, and otherwise what to call the copy, such as "step-500".
  std::optional<std::string> inspect() const;
  std::string mark() const;
  bool is_marked() const;

  std::filesystem::path path_;
  FileKind kind_;
  std::string header_;
  std::shared_ptr<const void> lock_;
};

}  // namespace ganglion
