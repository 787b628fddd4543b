#include "live/live_run.hpp"

#include <fmt/format.h>

#include <new>
#include <utility>

#include "base/interruptible_reader.hpp"
#include "base/text.hpp"

namespace ganglion::live {

using namespace std::chrono_literals;

LiveRun::LiveRun() : bench_([this](Message message) { tell(std::move(message)); }), thread_([this] { work(); }) {}

LiveRun::~LiveRun() {
  close();
  thread_.join();
}

void LiveRun::carry_out(const Order& order) {
  const Overloaded cases{
      [&](const order::Open& open) { open_anew(open.revision); },
      [&](const order::Revise& edit) { bench_.revise(edit.revision, edit.moves); },
      [&](const order::SetWatch& set) { bench_.watch(set.watch); },
      [&](const order::SetDevice& set) { bench_.set_device(set.device); },
      [&](const order::SetSpeedLimit& set) { pace_.set_limit(set.steps_per_second); },
      [&](const order::SetBreaks& set) { breaks_ = set.breaks; },
      [&](const order::WriteBlock& write) { bench_.controls().set(write.address, write.values, write.after_a_step); },
      [&](const order::RunFor& run) { start(run.steps); },
      [&](const order::RunTo& run) {
        if (run.step <= bench_.steps_done())
          tell({Message::Kind::result, fmt::format("It has already reached step {}", with_commas(run.step))});
        start(std::max<std::int64_t>(0, run.step - bench_.steps_done()));
      },
      [&](order::Pause) {
        if (std::exchange(steps_to_go_, 0) > 0) bench_.check_weights();
      },
      [&](order::Step) { run_one_step(); },
      [&](order::StepTask) {
        steps_to_go_ = 0;
        if (const std::optional<Stop> stop = bench_.run_task({.on_nan = breaks_.on_nan})) stop_for(*stop);
      },
      [&](order::Reset) {
        steps_to_go_ = 0;
        bench_.reset();
      },
      [&](const order::Rewind& back) {
        steps_to_go_ = 0;
        bench_.rewind(back.moment, back.revision);
      },
      [&](const order::ResumeTraining& saved) { bench_.resume_training(saved.name); },
      [&](order::TakeBestWeights) {
        steps_to_go_ = 0;
        bench_.take_best_weights();
      },
      [&](order::DropEarlierRuns) { bench_.drop_earlier_runs(); },
      [&](const order::SetKeeping& set) { bench_.set_keeping(set.timeline_bytes, set.autosave_seconds); },
      [&](order::Evaluate) { bench_.evaluate(); },
      [&](order::TakeProfile) { bench_.profile(); },
      [&](const order::SaveCheckpoint& save) { bench_.save(save); },
      [&](const order::TakeOver& run) { bench_.take_over(run); },
      [&](const order::LoadWeights& load) { bench_.load(load.file.path); },
      [&](const order::Resume& resume) { bench_.resume(resume.file.path, resume.file.path.string()); },
      [&](const order::Predict& wanted) { bench_.predict(wanted); },
      [&](const order::ExportOnnx& wanted) { bench_.export_model(wanted); },
      [&](const order::ExportNir& wanted) { bench_.export_model(wanted); },
  };
  std::visit(cases, order);
}

void LiveRun::open_anew(const std::shared_ptr<const editing::Revision>& revision) {
  steps_to_go_ = 0;
  pace_ = {};
  breaks_ = {};
  bench_.close();
  forget_notes();
  if (revision) bench_.revise(revision, {});
}

void LiveRun::start(std::int64_t steps) {
  if (!breaks_.any() && !bench_.is_within_step()) bench_.prepare();
  steps_to_go_ = steps;
  pace_.restart();
}

void LiveRun::run_one_step() {
  steps_to_go_ = 0;
  bench_.catch_up();
  breaks_.any() ? launch_by_tasks(Clock::time_point::max(), 1) : bench_.run(1);
  bench_.check_weights();
}

// Orders that were sent before the end are still carried out, since one may be to save.
void LiveRun::work() {
  interrupt_waits_if([this] { return has_news(); });
  for (bool is_last_round = false; !is_last_round;) {
    is_last_round = is_closing();
    bench_.note_going(steps_to_go_ > 0);
    const std::vector<Order> orders = take_orders(steps_to_go_ > 0 ? std::optional(pace_.next_launch()) : std::nullopt);
    for (const Order& order : orders) attempt([&] { carry_out(order); });
    if (!orders.empty() && !is_closing()) {
      attempt([&] { bench_.catch_up(); });
      pace_.shorten_launches();
    }
    if (orders.empty() && steps_to_go_ > 0 && !is_closing()) attempt([&] { launch(); });
    if (!orders.empty() || steps_to_go_ == 0 || is_snapshot_due())
      publish(orders.size(), [this](Snapshot& snapshot) { fill(snapshot); });
  }
  bench_.close();
}

void LiveRun::attempt(const std::function<void()>& act) {
  try {
    return act();
  } catch (const WaitInterrupted&) {
    return;
  } catch (const Diverged& cause) {
    bench_.note_divergence();
    tell({Message::Kind::error, cause.what()});
  } catch (const std::bad_alloc&) {
    tell({Message::Kind::error, "there is not enough memory"});
  } catch (const std::exception& error) {
    tell({Message::Kind::error, error.what()});
  }
  steps_to_go_ = 0;
}

void LiveRun::launch() {
  // Short, since a signal may make the next steps much slower. A GPU loses more by each wait.
  const Clock::duration length = bench_.is_on_gpu() ? 10ms : 3ms;
  const Clock::time_point start = Clock::now();
  const std::int64_t before = bench_.steps_done();
  const std::int64_t steps = std::min(pace_.launch_size(), steps_to_go_);
  breaks_.any() ? launch_by_tasks(start + length, steps) : bench_.run(steps);
  const std::int64_t done = bench_.steps_done() - before;
  steps_to_go_ = bench_.has_ended() ? 0 : std::max<std::int64_t>(0, steps_to_go_ - done);
  pace_.note_launch(done, start, length);
  if (steps_to_go_ == 0) bench_.check_weights();
}

void LiveRun::launch_by_tasks(Clock::time_point end, std::int64_t most_steps) {
  const std::int64_t before = bench_.steps_done();
  do {
    if (const std::optional<Stop> stop = bench_.run_task(breaks_)) return stop_for(*stop);
  } while (bench_.steps_done() - before < most_steps && Clock::now() < end && !bench_.has_ended());
}

void LiveRun::stop_for(const Stop& stop) {
  steps_to_go_ = 0;
  if (stop.is_fault) bench_.note_divergence();
  tell({stop.is_fault ? Message::Kind::error : Message::Kind::note, stop.reason, stop.node});
}

void LiveRun::fill(Snapshot& snapshot) {
  attempt([&] { bench_.fill(snapshot); });
  snapshot.is_running = steps_to_go_ > 0;
  snapshot.steps_per_second = pace_.steps_per_second();
}

}  // namespace ganglion::live
