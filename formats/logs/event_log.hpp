#pragma once

#include <filesystem>
#include <fstream>

#include "formats/logs/step_log.hpp"

namespace ganglion {

// Scalars for TensorBoard, in a new event file of a folder.
class EventLog : public StepLog {
 public:
  // Whether a log's path means such a folder: it is one, or it ends in a slash.
  static bool is_meant_by(const std::string& path);

  // TensorBoard is told to drop what earlier files in the folder hold beyond `steps_done`.
  EventLog(const std::filesystem::path& folder, const std::vector<Columns>& columns, std::int64_t steps_done);

  void skip_to(std::int64_t steps_done) override { steps_ = steps_done; }
  void write(const std::vector<std::span<const float>>& parts, std::int64_t count) override;

 private:
  void append(const std::string& records);

  std::filesystem::path path_;
  std::vector<std::string> tags_;
  std::int64_t steps_;
  double written_at_;
  std::ofstream file_;
};

}  // namespace ganglion
