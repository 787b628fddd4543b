// A run's progress on standard error: a line for each epoch, and on a terminal a bar.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "engine/runtime/tracker.hpp"

namespace ganglion::runner {

bool has_terminal();

class Progress {
 public:
  // `addresses` name the blocks of each trace. A block of several values is shown by their mean.
  Progress(const Model& model, const std::vector<std::string>& addresses, std::int64_t steps_done,
           std::int64_t last_step);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void add(const Trace& trace);

  // Tells a line in place of the bar, which then comes back.
  void interject(const std::string& line);

 private:
  using Clock = std::chrono::steady_clock;

  struct Means {
    std::vector<double> sums;
    std::int64_t steps = 0;
  };

  std::int64_t period_of(std::int64_t step) const;
  std::string take_text(Means& means) const;
  void end_period(std::int64_t step);
  void draw_bar(std::int64_t step);
  void erase_bar() const;

  std::vector<std::string> labels_;
  std::int64_t first_step_;
  std::int64_t last_step_;
  std::optional<DataSource> source_;  // whose epochs are counted
  std::int64_t period_ = 1;           // epochs, or without a source steps, for each line
  Means of_period_;
  Means of_bar_;
  bool terminal_ = has_terminal();
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_;
};

}  // namespace ganglion::runner
