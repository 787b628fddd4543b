// Numbers as CSV, with a numbered row for each step.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <vector>

#include "formats/logs/step_log.hpp"
#include "formats/output_file.hpp"

namespace ganglion {

class CsvLog : public StepLog {
 public:
  // With `rows_done` it goes on after that row of an existing log, and refuses one with other columns. Otherwise it
  // replaces the file.
  CsvLog(const std::filesystem::path& path, const std::vector<Columns>& columns, std::int64_t rows_done);

  static std::string header_of(const std::vector<Columns>& columns);

  // Whether nothing but an earlier log of these columns would be lost at this path.
  static bool can_replace(const std::filesystem::path& path, const std::vector<Columns>& columns);

  void skip_to(std::int64_t steps_done) override { rows_ = steps_done; }
  void write(const std::vector<std::span<const float>>& parts, std::int64_t count) override;

 private:
  void flush();

  std::filesystem::path path_;
  std::int64_t rows_;
  std::shared_ptr<const void> lock_;
  std::ofstream file_;
  FileVersion written_;
};

}  // namespace ganglion
