// A run whose steps another front takes, such as the command line, as a window sees it. The window may watch, pause,
// evaluate and save, but nothing that it does changes the run's results or ends it.
#pragma once

#include "engine/runtime/run_controller.hpp"
#include "live/local_run.hpp"
#include "live/watching.hpp"

namespace ganglion::live {

// Its own functions are for the thread that takes the steps.
class HeadlessRun final : public LocalRun {
 public:
  explicit HeadlessRun(RunController& run);

  // Before each launch. It carries out the orders, waits while the run is paused, and returns how many of the steps may
  // run: none once `gives_up`.
  std::int64_t await_turn(std::int64_t steps, const std::function<bool()>& gives_up);
  void record(const Trace& trace);
  // After the last step.
  void finish();

 private:
  static constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

  std::int64_t steps_done() { return run_.simulation().steps_done(); }
  void carry_out(const Order& order);
  void run_for(std::int64_t steps);
  void observe(const Watch& watch);
  void save(const order::SaveCheckpoint& wanted);
  void fill(Snapshot& snapshot);

  RunController& run_;
  Pace pace_;
  bool has_a_limit_ = false;
  std::int64_t pause_at_ = never;
  std::optional<std::pair<Clock::time_point, std::int64_t>> launch_;  // its start, and the steps before it
  Watch watch_;
  std::vector<std::string> observed_;
  Tracking tracking_;
  std::size_t first_tracked_ = 0;  // in a trace
  std::int64_t planned_at_ = -1;   // the step, after which newly observed blocks have values
  std::map<std::string, History> histories_;
  std::map<std::string, SpikeHistory> spikes_;
  std::shared_ptr<const Evaluation> evaluation_;
};

}  // namespace ganglion::live
