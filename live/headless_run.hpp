// A run whose steps another front takes, such as the command line, as a window sees it. The window may watch, pause,
// evaluate and save, but nothing that it does changes the run's results or ends it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "engine/runtime/run_controller.hpp"
#include "live/run.hpp"
#include "live/watching.hpp"

namespace ganglion::live {

class HeadlessRun final : public Run {
 public:
  explicit HeadlessRun(RunController& run);

  // For the thread that takes the steps, before each launch. It carries out the orders, waits while the run is paused,
  // and returns how many of the steps may run: none once `gives_up`.
  std::int64_t await_turn(std::int64_t steps, const std::function<bool()>& gives_up);
  void record(const Trace& trace);
  // After the last step.
  void finish();

  void send(Order order) override;
  std::shared_ptr<const Snapshot> snapshot() override;
  std::vector<Message> take_messages() override { return mailbox_.take_messages(); }
  bool is_busy() override { return mailbox_.is_busy(); }
  bool is_running() override { return mailbox_.is_running(); }
  bool will_run() override { return mailbox_.will_run(); }
  void wait() override { mailbox_.wait(); }

 private:
  void carry_out(const Order& order);
  void observe(const Watch& watch);
  void publish(std::size_t orders_done);

  RunController& run_;
  Mailbox mailbox_;
  Pace pace_;
  std::int64_t last_step_ = std::numeric_limits<std::int64_t>::max();  // at which it pauses
  std::int64_t launched_from_ = 0;
  std::optional<Clock::time_point> launched_at_;
  Watch watch_;
  std::vector<std::string> observed_;
  Tracking tracking_;
  std::size_t first_tracked_ = 0;  // in a trace
  std::int64_t observed_from_ = -1;  // the step, before which an output may not have been stored
  Histories histories_;
  std::shared_ptr<const Evaluation> evaluation_;
};

}  // namespace ganglion::live
