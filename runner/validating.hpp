// What the command line adds to a Validator: its options, its lines and its log.
#pragma once

#include "engine/runtime/run_controller.hpp"
#include "formats/logs/step_log.hpp"
#include "runner/commands/commands.hpp"

namespace ganglion::runner {

bool asks_for_validation(const RunOptions& options);

// A resumed run follows its `saved` plan wherever the options say nothing else. Throws an InputError.
std::optional<ValidationPlan> validation_plan(const RunOptions& options, std::optional<ValidationPlan> saved);

// "step 200  validation  net/loss.value 0.31  best so far", with a line break.
std::string validation_line(const Validation& validation, const ValidationPlan& plan);

// A row for each validation, beside the log of the steps: in "run.validation.csv", or in the subfolder "validation".
class ValidationLog {
 public:
  // Refuses a file that the run must not write.
  ValidationLog(const RunController& run, const std::string& log, const std::vector<std::string>& addresses);

  void open(std::int64_t steps_done);
  void write(const Validation& validation);  // once it is open

 private:
  std::vector<StepLog::Columns> columns_;
  std::filesystem::path path_;
  std::optional<OutputFile> file_;
  std::unique_ptr<StepLog> log_;
};

}  // namespace ganglion::runner
