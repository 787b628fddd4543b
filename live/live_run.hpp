// A simulation on a thread of its own.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "engine/runtime/pace.hpp"
#include "live/run.hpp"
#include "live/workbench.hpp"

namespace ganglion::live {

class LiveRun final : public Run {
 public:
  LiveRun();
  ~LiveRun() override;
  LiveRun(const LiveRun&) = delete;
  LiveRun& operator=(const LiveRun&) = delete;

  void send(Order order) override;
  std::shared_ptr<const Snapshot> snapshot() override;
  std::vector<Message> take_messages() override;
  bool is_busy() override;
  bool is_running() override;
  bool will_run() override;
  void wait() override;

 private:
  void carry_out(const Order& order);
  void open_anew(const std::shared_ptr<const editing::Revision>& revision);
  void run_one_step();
  void start(std::int64_t steps);
  void work();
  void attempt(const std::function<void()>& act);
  void launch();
  void launch_by_tasks(Clock::time_point end, std::int64_t most_steps);
  void stop_for(const Stop& stop);
  void publish(std::size_t orders_done);
  void tell(Message message);
  void forget_notes();

  std::mutex mutex_;  // for the members down to the blank line
  std::condition_variable ordered_;
  std::condition_variable published_;
  std::vector<Order> orders_;
  std::size_t unfinished_orders_ = 0;
  std::optional<bool> ordered_to_run_;
  bool is_closing_ = false;
  std::shared_ptr<const Snapshot> snapshot_ = std::make_shared<const Snapshot>();
  std::vector<Message> messages_;

  std::atomic<bool> snapshot_was_taken_ = false;

  // The thread's own.
  Workbench bench_;
  Breaks breaks_;
  Pace pace_;
  std::int64_t steps_to_go_ = 0;
  Clock::time_point next_snapshot_;

  std::thread thread_;
};

}  // namespace ganglion::live
