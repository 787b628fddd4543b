#include "runner/sweep/training.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/runtime/population.hpp"
#include "runner/interrupt.hpp"
#include "runner/output/messages.hpp"
#include "runner/output/progress.hpp"
#include "runner/output/table.hpp"
#include "runner/stepping.hpp"

namespace ganglion::runner {
namespace {

class Trainer {
 public:
  Trainer(std::deque<SweepMember>& members, const SweepTerms& terms, bool maximizes, std::function<void()> after_launch)
      : members_(members), terms_(terms), maximizes_(maximizes), after_launch_(std::move(after_launch)) {}

  double run() {
    std::set<std::int64_t> ends{0};
    for (SweepMember& member : members_) {
      if (member.is_running()) ends.insert(member.run().steps());
    }
    total_ = *ends.rbegin();
    const bool is_at_stake =
        !terms_.folder && !terms_.options.save && std::ranges::any_of(members_, [](SweepMember& member) {
          return member.is_running() && member.run().controller().learns();
        });
    notice_ = {is_at_stake ? "-o FOLDER" : "", total_};
    for (const std::int64_t end : ends) {
      for (bool has_members = true; has_members && end > done_ && !is_interrupted();) has_members = train_to(end);
    }
    if (has_told_ && has_terminal()) tell("\r\033[K");
    return tell_speed(done_, stepping_);
  }

 private:
  // Returns early when a member stops early, since the others go on without it, and false if none is left.
  bool train_to(std::int64_t end) {
    std::vector<SweepMember*> running;
    std::vector<Simulation*> simulations;
    for (SweepMember& member : members_) {
      if (member.is_running() && member.run().steps() >= end && !member.run().has_stopped_early())
        simulations.push_back(&running.emplace_back(&member)->run().simulation());
    }
    if (running.empty()) return false;
    Population population(simulations);
    const auto is_over = [&] {
      return is_interrupted() || std::ranges::none_of(running, &SweepMember::is_running) ||
             std::ranges::any_of(running, [](SweepMember* member) { return member->run().has_stopped_early(); });
    };
    // On the CPU members take turns in the cache, and each turn starts cold.
    constexpr std::chrono::milliseconds long_launch(100);
    for (Pace pace; done_ < end && !is_over();) {
      std::int64_t steps = std::min(pace.launch_size(), end - done_);
      for (SweepMember* member : running) steps = member->is_running() ? member->run().steps_until_pause(steps) : steps;
      const Clock::time_point start = Clock::now();
      population.run(steps, [&](std::size_t place, const Trace& trace) {
        if (terms_.options.log || !terms_.metric.empty()) stepping_ -= time_of([&] { running[place]->note(trace); });
      });
      stepping_ += Clock::now() - start;
      pace.note_launch(steps, start, long_launch);
      done_ += steps;
      notice_.note(steps);
      look_after(running, population);
    }
    return true;
  }

  void look_after(const std::vector<SweepMember*>& running, const Population& population) {
    for (std::size_t place = 0; place < running.size(); ++place) {
      if (running[place]->is_running() && population.halt_of(place))
        running[place]->attempt([&] { std::rethrow_exception(population.halt_of(place)); });
    }
    for (SweepMember* member : running) member->validate_if_due();
    const auto save_all = [&](bool only_if_due) {
      for (SweepMember* member : running) {
        if (member->is_running()) member->save(only_if_due);
      }
    };
    if (terms_.options.save_every) save_all(true);
    if (!terms_.options.save_every && terms_.folder && autosave_.is_due()) autosave_.save([&] { save_all(false); });
    tell_progress();
    after_launch_();
  }

  // A terminal's line is drawn over, and a file gets one for each tenth at most.
  void tell_progress() {
    const double share = static_cast<double>(done_) / static_cast<double>(total_);
    const bool is_due = Clock::now() - told_ > std::chrono::milliseconds(is_terminal_ ? 200 : 1000) &&
                        (is_terminal_ || share >= told_share_ + 0.1);
    if (!is_due) return;
    told_ = Clock::now();
    told_share_ = share;
    has_told_ = true;
    std::vector<double> metrics;
    for (const SweepMember& member : members_) {
      if (const std::optional<double> mean = member.outcome().curve.recent_mean(); mean && member.is_running())
        metrics.push_back(*mean);
    }
    const std::string best = metrics.empty() ? ""
                                             : fmt::format("  best {:.4g}", maximizes_ ? std::ranges::max(metrics)
                                                                                       : std::ranges::min(metrics));
    const double seconds = std::chrono::duration<double>(told_ - start_).count();
    tell("{}{:3.0f}%  step {}  {} left{}{}", is_terminal_ ? "\r" : "", 100 * share, with_commas(done_),
         duration_text(seconds * (1 - share) / share), best, is_terminal_ ? "\033[K" : "\n");
  }

  std::deque<SweepMember>& members_;
  const SweepTerms& terms_;
  bool maximizes_;
  std::function<void()> after_launch_;
  std::int64_t total_ = 0;
  std::int64_t done_ = 0;
  Clock::duration stepping_{};
  UnsavedNotice notice_{"", 0};
  Autosave autosave_;
  bool is_terminal_ = has_terminal();
  bool has_told_ = false;
  double told_share_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point told_ = start_;
};

}  // namespace

double train_members(std::deque<SweepMember>& members, const SweepTerms& terms, bool maximizes,
                     const std::function<void()>& after_launch) {
  return Trainer(members, terms, maximizes, after_launch).run();
}

}  // namespace ganglion::runner
