#include "runner/validating.hpp"

#include "base/text.hpp"
#include "engine/runtime/task_metrics.hpp"
#include "formats/logs/csv_log.hpp"
#include "formats/logs/event_log.hpp"
#include "runner/interval.hpp"
#include "runner/loading.hpp"

namespace ganglion::runner {

bool asks_for_validation(const RunOptions& options) {
  return options.validate_every || options.best || options.patience || options.validates_at_end;
}

std::optional<ValidationPlan> validation_plan(const RunOptions& options, std::optional<ValidationPlan> saved) {
  if (!asks_for_validation(options)) return saved;
  ValidationPlan plan = saved.value_or(ValidationPlan{});
  if (options.validate_every) {
    const Interval interval = parse_interval("--validate-every", *options.validate_every);
    plan.steps = interval.steps;
    plan.seconds = interval.seconds;
  }
  if (options.best && options.best->empty()) refuse("--best needs the address of a score, such as net/loss.value");
  if (options.best) plan.best = *options.best;
  if (options.patience) plan.patience = parse_integer(*options.patience).value_or(0);
  if (options.patience && plan.patience < 1)
    refuse("--patience needs a whole number of at least 1, not '{}'", *options.patience);
  return plan;
}

std::string validation_line(const Validation& validation, const ValidationPlan& plan) {
  std::string line = fmt::format("step {}  validation", with_commas(validation.step));
  for (const Score& score : validation.scores) {
    if (!is_task_metric(score.address) || score.address == plan.best)
      line += fmt::format("  {} {:.4g}", printable(score.address), score.value);
  }
  return line + (validation.is_best ? "  best so far\n" : "\n");
}

ValidationLog::ValidationLog(const RunController& run, const std::string& log,
                             const std::vector<std::string>& addresses)
    : path_(log) {
  for (const std::string& address : addresses) columns_.push_back({address, 1});
  if (EventLog::is_meant_by(log)) {
    path_ /= "validation";
  } else {
    path_.replace_extension("validation" + path_.extension().string());
    file_ = run.claim(path_, FileKind::log, CsvLog::header_of(columns_));
  }
}

void ValidationLog::open(std::int64_t steps_done) {
  const auto open_csv = [&] { log_ = std::make_unique<CsvLog>(path_, columns_, steps_done); };
  if (!file_) {
    log_ = std::make_unique<EventLog>(path_, columns_, steps_done);
  } else if (steps_done > 0) {
    open_csv();
  } else {
    warn(file_->replace(open_csv));
  }
}

void ValidationLog::write(const Validation& validation) {
  if (!log_) return;
  std::vector<float> values;
  for (const Score& score : validation.scores) values.push_back(static_cast<float>(score.value));
  log_->skip_to(validation.step - 1);
  log_->write({values}, 1);
}

}  // namespace ganglion::runner
