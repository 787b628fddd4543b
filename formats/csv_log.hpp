// Numbers as CSV, with a numbered row for each step.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <vector>

namespace ganglion {

class CsvLog {
 public:
  // A column, or with a size above 1 that many numbered ones.
  struct Columns {
    std::string name;
    std::int64_t size;
  };

  // With `rows_done` it goes on after that row of an existing log, and refuses one with other columns. Otherwise it
  // replaces the file.
  CsvLog(const std::filesystem::path& path, const std::vector<Columns>& columns, std::int64_t rows_done);

  // Whether nothing but an earlier log of these columns would be lost at this path.
  static bool can_replace(const std::filesystem::path& path, const std::vector<Columns>& columns);

  // Each part holds `count` rows of one entry of the columns. Throws a Halt.
  void write(const std::vector<std::span<const float>>& parts, std::int64_t count);

 private:
  void flush();

  std::filesystem::path path_;
  std::int64_t rows_;
  std::ofstream file_;
};

}  // namespace ganglion
