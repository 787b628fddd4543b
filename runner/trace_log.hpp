// Tracked blocks as CSV: a row for each step, and a column for each value.
#pragma once

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/tracker.hpp"

namespace ganglion::runner {

class LogFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class TraceLog {
 public:
  // The log's columns are the first blocks of each trace. A run resumed at `steps_done` goes on with its log from
  // that step, and refuses a log of other columns.
  TraceLog(const std::filesystem::path& path, const Model& model, const std::vector<std::string>& addresses,
           std::int64_t steps_done);

  void write(const Trace& trace);

 private:
  void flush();

  std::filesystem::path path_;
  std::size_t blocks_;
  std::ofstream file_;
};

}  // namespace ganglion::runner
