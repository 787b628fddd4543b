// Reads a file or a pipe a line at a time. A line holds numbers with commas, tabs or spaces between them, or
// with semicolons, which allow decimal commas.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "formats/patient_file.hpp"

namespace ganglion {

class NumberLines {
 public:
  explicit NumberLines(const std::filesystem::path& path);

  // False at the end. Skips empty lines, and a first line without any number. Throws an InputError that names the line.
  bool read(std::span<float> row);

 private:
  bool next_line(std::string& line);

  std::filesystem::path path_;
  PatientFile file_;
  std::string unfinished_line_;
  std::int64_t line_ = 0;
  bool started_ = false;
  bool after_return_ = false;
};

}  // namespace ganglion
