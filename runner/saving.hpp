// When a run saves on its way.
#pragma once

#include "runner/commands/commands.hpp"
#include "runner/stepping.hpp"

namespace ganglion::runner {

// Saves that nobody asked for, where a process may die without warning. They start after half a second, and then come
// ever more rarely, up to a minute apart, and never take more than a fiftieth of the time.
class Autosave {
 public:
  bool is_due() const { return Clock::now() >= next_; }
  void save(const std::function<void()>& write);

 private:
  Clock::duration pause_ = std::chrono::milliseconds(500);
  Clock::time_point next_ = Clock::now() + pause_;
};

// Tells once, as soon as the speed is known, that a long run will keep nothing of what it learns.
class UnsavedNotice {
 public:
  // `remedy` is the option that would keep it, or empty if nothing is at stake.
  UnsavedNotice(std::string remedy, std::int64_t steps) : remedy_(std::move(remedy)), steps_(steps) {}
  void note(std::int64_t steps);

 private:
  std::string remedy_;
  std::int64_t steps_;
  std::int64_t done_ = 0;
  Clock::time_point start_ = Clock::now();
};

class SavingSchedule {
 public:
  // Throws an InputError.
  explicit SavingSchedule(const RunOptions& options);

  int older_versions() const { return older_versions_; }

  // As many of the steps as do not pass a save.
  std::int64_t steps_until_due(std::int64_t steps_done, std::int64_t steps) const;
  bool is_due(std::int64_t steps_done) const;
  void restart_clock() { last_ = Clock::now(); }

 private:
  std::int64_t steps_ = 0;
  double seconds_ = 0;
  int older_versions_ = 0;
  Clock::time_point last_ = Clock::now();
};

}  // namespace ganglion::runner
