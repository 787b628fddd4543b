// A run in this process: the orders, snapshots and messages that pass between its thread and a front's.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "engine/runtime/pace.hpp"
#include "live/run.hpp"

namespace ganglion::live {

class LocalRun : public Run {
 public:
  void send(Order order) final;
  std::shared_ptr<const Snapshot> snapshot() final;
  std::vector<Message> take_messages() final;
  bool is_busy() final;
  bool is_running() final;
  bool will_run() final;
  void wait() final;

 protected:
  // Waits until there is one, or until that time. Without a time it waits for `close` too.
  std::vector<Order> take_orders(std::optional<Clock::time_point> at_the_latest);
  void close();
  bool has_news();  // an order, or that it is closing
  bool is_closing();

  // While it runs, a front asks for each snapshot, and making them takes a bounded share of the time.
  bool is_snapshot_due() const { return snapshot_was_taken_ && Clock::now() >= next_snapshot_; }
  void publish(std::size_t orders_done, const std::function<void(Snapshot&)>& fill);

  void tell(Message message);
  void forget_notes();

 private:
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
  Clock::time_point next_snapshot_;
};

}  // namespace ganglion::live
