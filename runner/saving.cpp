#include "runner/saving.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "runner/interval.hpp"
#include "runner/output/messages.hpp"
#include "runner/output/progress.hpp"
#include "runner/output/table.hpp"

namespace ganglion::runner {

void Autosave::save(const std::function<void()>& write) {
  const Clock::duration cost = time_of(write);
  pause_ = std::min<Clock::duration>(pause_ * 3 / 2, std::chrono::minutes(1));
  next_ = Clock::now() + std::max(pause_, 50 * cost);
}

void UnsavedNotice::note(std::int64_t steps) {
  constexpr double seconds_to_measure = 0.25;
  constexpr double long_seconds = 30;
  done_ += steps;
  if (remedy_.empty() || done_ == 0) return;
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  const double whole = seconds * static_cast<double>(steps_) / static_cast<double>(done_);
  if (seconds < seconds_to_measure || whole < long_seconds) return;
  tell("{}This will take about {}, and nothing that it learns is kept; {} keeps it.\n",
       has_terminal() ? "\r\033[K" : "", duration_text(whole), std::exchange(remedy_, ""));
}

SavingSchedule::SavingSchedule(const RunOptions& options) {
  constexpr int most_kept = 1000;
  if (!options.save && (options.save_every || options.keep))
    refuse("{} needs --save FILE", options.keep ? "--keep" : "--save-every");
  const std::int64_t kept = parse_integer(options.keep.value_or(options.save_every ? "3" : "1")).value_or(0);
  if (kept < 1 || kept > most_kept)
    refuse("--keep needs a whole number from 1 to {}, not '{}'", most_kept, *options.keep);
  older_versions_ = static_cast<int>(kept) - 1;
  if (!options.save_every) return;

  const Interval interval = parse_interval("--save-every", *options.save_every);
  steps_ = interval.steps;
  seconds_ = interval.seconds;
}

std::int64_t SavingSchedule::steps_until_due(std::int64_t steps_done, std::int64_t steps) const {
  return steps_ > 0 ? std::min(steps, steps_ - steps_done % steps_) : steps;
}

bool SavingSchedule::is_due(std::int64_t steps_done) const {
  if (steps_ > 0) return steps_done % steps_ == 0;
  return seconds_ > 0 && std::chrono::duration<double>(Clock::now() - last_).count() >= seconds_;
}

}  // namespace ganglion::runner
