#include "live/headless_run.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "live/connection_picture.hpp"
#include "live/evaluation_text.hpp"

namespace ganglion::live {

HeadlessRun::HeadlessRun(RunController& run) : run_(run), observed_(run.simulation_options().observed) {
  pace_.restart();
  publish(0, [this](Snapshot& snapshot) { fill(snapshot); });
}

std::int64_t HeadlessRun::await_turn(std::int64_t steps, const std::function<bool()>& gives_up) {
  constexpr std::chrono::milliseconds patience(50);
  bool has_paused = false;
  if (const auto launch = std::exchange(launch_, std::nullopt)) {
    pace_.note_launch(steps_done() - launch->second, launch->first, usual_launch);
    has_paused = steps_done() >= pause_at_;
  }
  for (Clock::time_point until; !gives_up();) {
    const std::vector<Order> orders = take_orders(until);
    for (const Order& order : orders) {
      try {
        carry_out(order);
      } catch (const std::exception& error) {
        tell({Message::Kind::error, error.what()});
      }
    }
    const bool runs = steps_done() < pause_at_;
    if (!orders.empty() || std::exchange(has_paused, false) || (runs && is_snapshot_due()))
      publish(orders.size(), [this](Snapshot& snapshot) { fill(snapshot); });
    if (runs && (!has_a_limit_ || Clock::now() >= pace_.next_launch())) {
      launch_.emplace(Clock::now(), steps_done());
      return std::min({steps, pause_at_ - steps_done(), has_a_limit_ ? pace_.launch_size() : never});
    }
    until = runs ? std::min(pace_.next_launch(), Clock::now() + patience) : Clock::now() + patience;
  }
  return 0;
}

void HeadlessRun::record(const Trace& trace) {
  tracking_.record(trace, first_tracked_, watch_, run_.simulation().model(), histories_, spikes_);
}

void HeadlessRun::finish() {
  pause_at_ = 0;
  publish(0, [this](Snapshot& snapshot) { fill(snapshot); });
}

void HeadlessRun::carry_out(const Order& order) {
  const Overloaded cases{
      [&](const order::SetWatch& set) { observe(set.watch); },
      [&](const order::SetSpeedLimit& set) {
        has_a_limit_ = set.steps_per_second > 0;
        pace_.set_limit(set.steps_per_second);
      },
      [&](const order::RunFor& run) { run_for(run.steps); },
      [&](const order::RunTo& run) { run_for(std::max(run.step, steps_done()) - steps_done()); },
      [&](order::Pause) { run_for(0); },
      [&](order::Step) { run_for(1); },
      [&](order::Evaluate) {
        evaluation_ = std::make_shared<const Evaluation>(
            Evaluation{steps_done(), run_.evaluate(), run_.lineage().provenance.has_a_past()});
        tell({Message::Kind::note, evaluation_text(*evaluation_)});
      },
      [&](const order::SaveCheckpoint& wanted) { save(wanted); },
      [](const order::SetKeeping&) {},
      [](const auto&) {
        refuse("this run was started from the command line, so you can only watch, pause, step, evaluate and save it");
      },
  };
  std::visit(cases, order);
}

void HeadlessRun::run_for(std::int64_t steps) {
  pause_at_ = steps_done() + std::min(steps, never - steps_done());
  pace_.restart();
}

// The front finds its own blocks at the start of each trace, and its spikes at the end.
void HeadlessRun::observe(const Watch& watch) {
  Simulation& simulation = run_.simulation();
  run_.allow_saving();
  const SimulationOptions& own = run_.simulation_options();
  std::vector<std::string> observed = own.observed;
  for (const std::string& address : watch.blocks) {
    const Block* block = simulation.model().find_block(address);
    if (block != nullptr && !block->is_carried() && !is_pictured_on_the_host(simulation.model(), *block))
      observed.push_back(address);
  }
  const Tracking tracking = tracking_for(watch, simulation.model());
  first_tracked_ = std::ranges::count(own.tracked, false, &Tracked::as_spikes);
  const auto plan_for = [&](const std::vector<std::string>& blocks, const Tracking& more) {
    std::vector<Tracked> tracked = own.tracked;
    tracked.insert(tracked.begin() + static_cast<std::ptrdiff_t>(first_tracked_), more.blocks.begin(),
                   more.blocks.end());
    planned_at_ = steps_done();
    simulation.observe(blocks, tracked);
    simulation.prepare();
  };
  try {
    if (observed != observed_ || tracking.blocks != tracking_.blocks) plan_for(observed, tracking);
  } catch (const std::exception&) {
    plan_for(observed_, tracking_);
    throw;
  }
  watch_ = watch;
  observed_ = std::move(observed);
  tracking_ = tracking;
}

void HeadlessRun::save(const order::SaveCheckpoint& wanted) {
  const std::filesystem::path& path = wanted.file.path;
  observe(watch_);
  if (planned_at_ == steps_done()) refuse("run or step once more, so that all of the run's values can be saved");
  run_.save(run_.claim(path, FileKind::checkpoint));
  if (wanted.is_temporary) return;
  tell({Message::Kind::result, fmt::format("Saved step {} to {}", with_commas(steps_done()), path.string())});
}

void HeadlessRun::fill(Snapshot& snapshot) {
  Simulation& simulation = run_.simulation();
  snapshot.is_running = steps_done() < pause_at_;
  snapshot.steps = steps_done();
  snapshot.steps_per_second = pace_.steps_per_second();
  snapshot.chosen_device = simulation.backend().device_kind;
  snapshot.evaluation = evaluation_;
  const auto has_values = [&](const Block& block) {
    return block.is_carried() || block.role == Role::constant || planned_at_ < steps_done();
  };
  show_watched(simulation, watch_, histories_, spikes_, has_values, snapshot);
}

}  // namespace ganglion::live
