#include "live/local_run.hpp"

#include <utility>

namespace ganglion::live {

std::shared_ptr<const Snapshot> LocalRun::snapshot() {
  snapshot_was_taken_ = true;
  const std::scoped_lock lock(mutex_);
  return snapshot_;
}

std::vector<Message> LocalRun::take_messages() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(messages_, {});
}

bool LocalRun::is_busy() {
  const std::scoped_lock lock(mutex_);
  return unfinished_orders_ > 0;
}

bool LocalRun::is_running() {
  const std::scoped_lock lock(mutex_);
  return snapshot_->is_running;
}

bool LocalRun::will_run() {
  const std::scoped_lock lock(mutex_);
  return ordered_to_run_.value_or(snapshot_->is_running);
}

void LocalRun::wait() {
  std::unique_lock lock(mutex_);
  published_.wait(lock, [&] { return unfinished_orders_ == 0 && !snapshot_->is_running; });
}

void LocalRun::send(Order order) {
  {
    const std::scoped_lock lock(mutex_);
    if (const std::optional<bool> runs = starts_the_run(order)) ordered_to_run_ = runs;
    orders_.push_back(std::move(order));
    ++unfinished_orders_;
  }
  ordered_.notify_one();
}

// What went wrong with the last project is still told.
void LocalRun::forget_notes() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(messages_, [](const Message& message) { return message.kind == Message::Kind::note; });
}

void LocalRun::tell(Message message) {
  const std::scoped_lock lock(mutex_);
  messages_.push_back(std::move(message));
}

std::vector<Order> LocalRun::take_orders(std::optional<Clock::time_point> at_the_latest) {
  std::unique_lock lock(mutex_);
  const auto has_any = [this] { return !orders_.empty() || is_closing_; };
  if (!at_the_latest) {
    ordered_.wait(lock, has_any);
  } else if (Clock::now() < *at_the_latest) {
    ordered_.wait_until(lock, *at_the_latest, has_any);
  }
  return std::exchange(orders_, {});
}

void LocalRun::close() {
  const std::scoped_lock lock(mutex_);
  is_closing_ = true;
  ordered_.notify_one();
}

bool LocalRun::has_news() {
  const std::scoped_lock lock(mutex_);
  return !orders_.empty() || is_closing_;
}

bool LocalRun::is_closing() {
  const std::scoped_lock lock(mutex_);
  return is_closing_;
}

void LocalRun::publish(std::size_t orders_done, const std::function<void(Snapshot&)>& fill) {
  constexpr int run_time_per_copy_time = 40;
  const Clock::time_point start = Clock::now();
  auto snapshot = std::make_shared<Snapshot>();
  fill(*snapshot);
  snapshot_was_taken_ = false;
  next_snapshot_ =
      start + std::min<Clock::duration>(run_time_per_copy_time * (Clock::now() - start), std::chrono::seconds(2));
  {
    const std::scoped_lock lock(mutex_);
    snapshot_ = std::move(snapshot);
    unfinished_orders_ -= orders_done;
    if (unfinished_orders_ == 0) ordered_to_run_.reset();
  }
  published_.notify_all();
}

}  // namespace ganglion::live
