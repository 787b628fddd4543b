// `ganglion run` under MPI. Each rank steps a simulation of its own rows. Beside that stands one of the whole batch,
// which never steps: files are loaded into it and saved from it, so they do not depend on the number of ranks.
#include <algorithm>

#include <fmt/ranges.h>
#include "base/text.hpp"
#include "engine/ir/scheduler.hpp"
#include "runner/distributed/job.hpp"
#include "runner/distributed/shares.hpp"
#include "runner/distributed/splitting.hpp"
#include "runner/interrupt.hpp"
#include "runner/loading.hpp"
#include "runner/output/messages.hpp"
#include "runner/output/progress.hpp"
#include "runner/output/summary.hpp"
#include "runner/single_run.hpp"
#include "runner/stepping.hpp"

namespace ganglion::runner {
namespace {

Model model_for_rank(const Project& project, const Model& whole, Ranks& ranks) {
  Diagnostics diagnostics(project.path().string());
  Model own = build_model(project, registry(), diagnostics, {}, &ranks, &whole);
  std::vector<std::string> obstacles =
      diagnostics.has_errors() ? std::vector<std::string>{} : obstacles_to_splitting(whole, own);
  for (const Diagnostic& problem : diagnostics.all()) {
    if (problem.severity != Severity::error) continue;
    const auto node = whole.graph.by_address.find(problem.node);
    const bool is_of_a_source = node != whole.graph.by_address.end() && whole.nodes[node->second].source;
    obstacles.push_back(fmt::format(
        "{}: {}{}", problem.node,
        is_of_a_source ? "" : "a rank has only its share of the rows, while a node's own `shape` stays whole, and so ",
        problem.cause));
  }
  if (!obstacles.empty())
    refuse("{} ranks cannot share out this project: {}", ranks.in_job().count, fmt::join(obstacles, "; "));
  for (BuiltNode& node : own.nodes) {
    for (HostRing& ring : node.io.rings) {
      if (ring.direction == HostRing::Direction::sink && ranks.in_job().rank > 0)
        ring.open = [](std::int64_t, const Printer&) { return [](std::span<float>) { return std::int64_t{0}; }; };
    }
  }
  return own;
}

class SharedRun {
 public:
  SharedRun(Ranks& ranks, const RunOptions& options)
      : ranks_(ranks), options_(options), is_first_(ranks.in_job().rank == 0) {}

  void start(const ProjectOptions& project, const BackendOptions& backend) {
    std::optional<Model> whole;
    std::optional<Model> own;
    BackendRequest request;
    together(&ranks_, [&] {
      refuse_spike_options(options_, "on several ranks");
      request = read_backend(backend);
      whole_.emplace(project, options_);
      whole = whole_->lengthened(checked_model(whole_->project()));
      own = model_for_rank(whole_->project(), *whole, ranks_);
      request.device = choose_backend(request, record_step(*own, Purpose::run), *own).device_kind;
    });
    if (std::ranges::count(ranks_.exchange(name_of(*request.device)), "cpu") > 0) request.device = DeviceKind::cpu;
    together(&ranks_, [&] {
      const bool evaluates = is_first_ && (options_.evaluate || asks_for_validation(options_));
      whole_->start(std::move(*whole), evaluates ? request : BackendRequest{.device = DeviceKind::cpu}, true);
      SimulationOptions options = whole_->controller().simulation_options();
      options.backend = request;
      own_.emplace(std::move(*own), options);
      shares_.emplace(ranks_, whole_->simulation(), *own_).take_own();
      own_->prepare();
    });
    on_first([&] { whole_->claim_files(); });
    const std::string link = own_->backend().device->link_to(ranks_);
    tell("{}{}\n{}, which sum their gradients by {}\n", summary_text(whole_->simulation().model()),
         describe(own_->backend()), counted(ranks_.in_job().count, "rank"), link);
    on_first([&] { whole_->open_log(); });
  }

  void run() {
    catch_interrupts();
    const std::int64_t first = own_->steps_done();
    try {
      train(first + whole_->steps());
    } catch (const JobError& error) {
      if (error.kind() == JobError::Kind::halt) finish();
      throw;
    }
    const double each = tell_speed(own_->steps_done() - first, stepping_);
    finish();
    on_first([&] {
      Report report = whole_->report(each);
      report.executor = own_->backend().executor;
      report.device = own_->backend().device_kind;
      fmt::print("{}", options_.json ? json_text(report) + "\n" : plain_text(report));
    });
  }

 private:
  void on_first(const std::function<void()>& action) {
    together(&ranks_, [&] {
      if (is_first_) action();
    });
  }

  // The fewest that any rank proposes, and none once one is interrupted or has stopped early.
  std::int64_t agree_on_steps(std::int64_t most) {
    const bool is_over = is_interrupted() || whole_->has_stopped_early();
    const std::int64_t own = is_over ? 0 : own_->begin_steps(is_first_ ? whole_->steps_until_pause(most) : most);
    for (const std::string& other : ranks_.exchange(std::to_string(own))) most = std::min(most, *parse_integer(other));
    return most;
  }

  void train(std::int64_t last_step) {
    std::optional<Progress> progress;
    if (is_first_) progress.emplace(whole_->simulation().model(), whole_->tracked(), own_->steps_done(), last_step);
    Pace pace;
    UnsavedNotice notice = whole_->unsaved_notice();
    while (const std::int64_t count = agree_on_steps(std::min(pace.launch_size(), last_step - own_->steps_done()))) {
      Trace trace{};
      const Clock::time_point start = Clock::now();
      step_together(ranks_, [&] { own_->run(count, [&](const Trace& recorded) { trace = recorded; }); });
      stepping_ += Clock::now() - start;
      pace.note_launch(count, start, usual_launch);
      whole_->simulation().set_steps_done(own_->steps_done());

      shares_->gather(trace, whole_->tracked());
      on_first([&] {
        whole_->log(trace);
        progress->add(trace);
        notice.note(count);
      });
      if (whole_->controller().validator() != nullptr) validate_if_due(progress);
      if (options_.save) save_if_due();
    }
  }

  void validate_if_due(std::optional<Progress>& progress) {
    if (ranks_.exchange(whole_->is_validation_due() ? "due" : "")[0].empty()) return;
    shares_->gather({});
    on_first([&] { progress->interject(whole_->validate()); });
  }

  // When a rank dies the launcher ends the others at once. So without --save-every a run still saves now and then.
  void save_if_due() {
    const bool is_due = options_.save_every ? whole_->is_save_due() : autosave_.is_due();
    if (ranks_.exchange(is_due ? "due" : "")[0].empty()) return;
    autosave_.save([&] {
      shares_->gather({});
      on_first([&] { whole_->write_checkpoint(); });
    });
  }

  void finish() {
    whole_->simulation().set_steps_done(own_->steps_done());
    shares_->gather(options_.printed);
    on_first([&] {
      whole_->save();
      whole_->write_plot();
    });
  }

  Ranks& ranks_;
  const RunOptions& options_;
  bool is_first_;
  std::optional<SingleRun> whole_;
  std::optional<Simulation> own_;
  std::optional<Shares> shares_;
  Autosave autosave_;
  Clock::duration stepping_{};
};

}  // namespace

void run_on_ranks(Ranks& ranks, const ProjectOptions& project, const BackendOptions& backend,
                  const RunOptions& options) {
  SharedRun run(ranks, options);
  run.start(project, backend);
  run.run();
}

}  // namespace ganglion::runner
