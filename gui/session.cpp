#include "gui/session.hpp"

#include <algorithm>
#include <ctime>

#include "live/live_run.hpp"

namespace ganglion::gui {
namespace {

constexpr int shortest_interval = 25;  // milliseconds
constexpr int polls_until_busy = 8;

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace

Session::Session(Document& document) : document_(document), run_(std::make_unique<live::LiveRun>()) {
  const auto open = [this] {
    run_->open(document_.revision());
    run_->set_speed_limit(document_.section().speed_limit);
  };
  connect(&document, &Document::replaced, this, open);
  connect(&document, &Document::changed, this, [this](const editing::Moves& moves) {
    run_->revise(document_.revision(), moves);
    run_->set_speed_limit(document_.section().speed_limit);
  });
  connect(&timer_, &QTimer::timeout, this, &Session::poll);
  timer_.start(shortest_interval);
}

void Session::set_watch(const QObject* watcher, const live::Watch& watch) {
  watches_[watcher] = watch;
  if (watch == live::Watch{}) watches_.erase(watcher);
  live::Watch whole;
  for (const auto& [each, part] : watches_) whole.include(part);
  if (whole != whole_watch_) run_->watch(whole_watch_ = whole);
}

void Session::wait() {
  run_->wait();
  poll();
}

void Session::poll() {
  const bool is_busy = run_->is_busy();
  if (!is_busy && busy_polls_ >= polls_until_busy) Q_EMIT busy_changed(false);
  busy_polls_ = is_busy ? busy_polls_ + 1 : 0;
  if (busy_polls_ == polls_until_busy) Q_EMIT busy_changed(true);

  for (const live::Message& message : run_->take_messages()) Q_EMIT told(message);
  if (!is_due()) return;
  if (std::shared_ptr<const live::Snapshot> latest = run_->snapshot(); latest != snapshot_) {
    snapshot_ = std::move(latest);
    Q_EMIT refreshed();
    plan_next_frame();
  }
}

bool Session::is_due() { return Clock::now() >= next_frame_ || !run_->is_running(); }

// Drawing slows a run at full speed, through shared caches, and by all of its time if the run needs every core.
void Session::plan_next_frame() {
  const double now = thread_seconds();
  const double spent = std::min(now - std::exchange(last_thread_time_, now), 0.05);
  drawing_seconds_ += (spent - drawing_seconds_) / 2;
  const double rest = document_.section().speed_limit > 0 ? 2 : snapshot_->uses_every_core ? 24 : 10;
  const double pause = std::min(drawing_seconds_ * rest, 0.5);
  next_frame_ = Clock::now() + std::chrono::microseconds(static_cast<int>(pause * 1e6));
}

}  // namespace ganglion::gui
