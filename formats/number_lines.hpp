// Reads a file or a pipe a line at a time. A line holds numbers with commas, tabs or spaces between them.
#pragma once

#include <filesystem>
#include <fstream>
#include <span>

namespace ganglion {

class NumberLines {
 public:
  explicit NumberLines(const std::filesystem::path& path);

  // False at the end. Skips empty lines, and a first line without any number. Throws an InputError that names the line.
  bool read(std::span<float> row);

 private:
  std::filesystem::path path_;
  std::ifstream file_;
  std::int64_t line_ = 0;
  bool started_ = false;
};

}  // namespace ganglion
