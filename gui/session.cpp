#include "gui/session.hpp"

#include <algorithm>
#include <ctime>

#include "base/error.hpp"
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
  connect(&document, &Document::replaced, this, &Session::follow_new_project);
  connect(&document, &Document::changed, this, [this](const editing::Moves& moves) {
    if (awaits_project_) return;
    run_->revise(document_.revision(), moves);
    // A run that the window has attached to keeps its speed until the user sets another.
    if (std::exchange(speed_limit_, document_.section().speed_limit) != speed_limit_)
      run_->set_speed_limit(speed_limit_);
  });
  connect(&timer_, &QTimer::timeout, this, &Session::poll);
  timer_.start(shortest_interval);
}

void Session::open(live::Run& run) {
  run.open(document_.revision());
  run.set_speed_limit(speed_limit_ = document_.section().speed_limit);
}

void Session::follow_new_project() {
  speed_limit_ = document_.section().speed_limit;
  if (is_adopting_) return;
  handover_.reset();
  remote::RemoteRun* other = remote();
  if (other != nullptr && (other->is_from_command_line() || std::exchange(awaits_project_, false))) {
    replace_run(std::make_unique<live::LiveRun>());
    document_.check_files(true);
  }
  open(*run_);
}

void Session::replace_run(std::unique_ptr<live::Run> run) {
  handover_.reset();
  run_ = std::move(run);
  stand_ins_.reset();
  document_.set_runs_elsewhere(remote() != nullptr);
  document_.set_fixed(false);
  if (!awaits_project_) run_->watch(whole_watch_);
  Q_EMIT moved();
}

std::unique_ptr<remote::RemoteRun> Session::connect_to(remote::Destination destination) const {
  destination.plugins = plugins_;
  destination.wants_the_project = destination.run.has_value();
  if (destination.project.empty()) destination.project = document_.path().filename().string();
  return std::make_unique<remote::RemoteRun>(std::move(destination));
}

void Session::start_on(remote::Destination destination) {
  awaits_project_ = destination.run.has_value();
  replace_run(connect_to(std::move(destination)));
}

void Session::move_to(const std::optional<remote::Destination>& destination) {
  if (handover_) return Q_EMIT told({live::Message::Kind::warning, "The run is still on its way to another machine"});
  remote::RemoteRun* other = remote();
  const bool carries_state = other == nullptr || other->state() != remote::RemoteRun::State::lost;
  std::unique_ptr<live::Run> next = destination ? connect_to(*destination) : nullptr;
  if (!next) next = std::make_unique<live::LiveRun>();
  // The other machine may have other devices.
  handover_.emplace(*run_, std::move(next), carries_state, [this](live::Run& run) {
    open(run);
    run.watch(whole_watch_);
  });
}

void Session::follow_handover() {
  using enum remote::Handover::Stage;
  std::vector<live::Message> messages;
  const remote::Handover::Stage stage = handover_->advance(messages);
  if (stage == failed) handover_.reset();
  if (stage == done) {
    awaits_project_ = false;
    replace_run(handover_->take_run());
    run_->revise(document_.revision());
  }
  for (const live::Message& message : messages) Q_EMIT told(message);
}

void Session::follow_remote() {
  const std::shared_ptr<const remote::StandIns> latest = remote()->stand_ins();
  if (latest && std::exchange(stand_ins_, latest) != latest) document_.add_stand_ins(*latest);
  const std::optional<remote::ProjectText> project = remote()->take_project();
  if (!project || !std::exchange(awaits_project_, false)) return;
  is_adopting_ = true;
  try {
    document_.start_with(Project::from_text(project->text, project->path), false);
  } catch (const InputError& error) {
    Q_EMIT told({live::Message::Kind::error, error.what()});
  }
  is_adopting_ = false;
  document_.set_fixed(remote()->is_from_command_line());
  run_->watch(whole_watch_);
  Q_EMIT moved();
}

bool Session::has_training_to_lose() {
  return run_->snapshot()->unsaved_training > cheap_training_ && (remote() == nullptr || !remote()->is_left_running());
}

void Session::set_watch(const QObject* watcher, const live::Watch& watch) {
  watches_[watcher] = watch;
  if (watch == live::Watch{}) watches_.erase(watcher);
  live::Watch whole;
  for (const auto& [each, part] : watches_) whole.include(part);
  // A run that goes on between two windows would get a gap in its curves.
  const bool keeps_its_watch = awaits_project_ || is_adopting_ || (remote() != nullptr && remote()->is_left_running());
  if (std::exchange(whole_watch_, whole) != whole && !keeps_its_watch) run_->watch(whole);
}

void Session::wait() {
  // What a remote run has sent may lead to further orders.
  do {
    run_->wait();
    poll();
  } while (remote() != nullptr && remote()->state() == remote::RemoteRun::State::connected && run_->is_busy());
}

void Session::poll() {
  if (handover_) follow_handover();
  if (remote() != nullptr) follow_remote();
  const bool is_busy = handover_ || run_->is_busy();
  if (!is_busy && busy_polls_ >= polls_until_busy) Q_EMIT busy_changed(false);
  busy_polls_ = is_busy ? busy_polls_ + 1 : 0;
  if (busy_polls_ == polls_until_busy) Q_EMIT busy_changed(true);

  if (handover_) return;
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
