#include <algorithm>
#include <chrono>
#include <cmath>

#include "formats/csv_log.hpp"
#include "formats/error.hpp"
#include "formats/text.hpp"
#include "runner/interrupt.hpp"
#include "runner/loading.hpp"
#include "runner/output_files.hpp"
#include "runner/progress.hpp"
#include "runner/report.hpp"
#include "runner/summary.hpp"
#include "runner/table.hpp"

namespace ganglion::runner {
namespace {

std::vector<std::string> without_repeats(const std::vector<std::string>& addresses) {
  std::vector<std::string> unique;
  for (const std::string& address : addresses) {
    if (std::ranges::find(unique, address) == unique.end()) unique.push_back(address);
  }
  return unique;
}

struct Watched {
  std::vector<std::string> logged;
  std::vector<std::string> tracked;  // the logged ones come first
};

Watched choose_watched(const Model& model, const RunOptions& options) {
  std::vector<std::string> losses;
  for (const NodeId id : model.running_order()) {
    if (model.nodes[id].objective) losses.push_back(model.blocks[model.nodes[id].objective.id()].address);
  }
  Watched watched{options.tracked.empty() && options.log ? losses : without_repeats(options.tracked), {}};
  if (options.log && watched.logged.empty()) refuse("the project has no loss to log; name some blocks with --track");
  watched.tracked = watched.logged;
  // A program that reads only the JSON is spared the cost of the losses.
  if (has_terminal() || !options.json) watched.tracked.insert(watched.tracked.end(), losses.begin(), losses.end());
  watched.tracked = without_repeats(watched.tracked);
  return watched;
}

std::int64_t steps_to_run(const Simulation& simulation, const RunOptions& options) {
  constexpr std::int64_t most_steps = std::int64_t{1} << 53U;
  if (options.steps) {
    const std::optional<std::int64_t> steps = parse_integer(*options.steps);
    if (!steps || *steps < 0 || *steps > most_steps)
      refuse("--steps needs a whole number from 0 to {}, not '{}'", most_steps, *options.steps);
    return *steps;
  }
  const std::optional<std::int64_t> end = simulation.model().graph.steps;
  if (!end) refuse("the project has no 'steps'; add it, or give --steps");
  if (options.resume && simulation.steps_done() >= *end) {
    fmt::print(stderr, "The run has already reached the project's {}; --steps runs more.\n", counted(*end, "step"));
  }
  return std::max<std::int64_t>(0, *end - simulation.steps_done());
}

Printer printer(std::FILE* stream) {
  return [stream](std::string_view text) {
    fmt::print(stream, "{}", text);
    std::fflush(stream);
  };
}

// Runs in launches of about 10 ms, so that Ctrl-C answers at once. Returns the seconds spent, less those in `on_trace`.
double advance(Simulation& simulation, std::int64_t steps, const std::function<void(const Trace&)>& on_trace) {
  using Clock = std::chrono::steady_clock;
  Clock::duration total{};
  for (std::int64_t launch = 1; steps > 0 && !is_interrupted();) {
    const std::int64_t count = std::min(launch, steps);
    Clock::duration reporting{};
    const Clock::time_point start = Clock::now();
    simulation.run(count, [&](const Trace& trace) {
      const Clock::time_point before = Clock::now();
      on_trace(trace);
      reporting += Clock::now() - before;
    });
    const Clock::duration spent = Clock::now() - start;
    total += spent - reporting;
    steps -= count;
    if (spent < std::chrono::milliseconds(7) && count == launch) launch *= 2;
  }
  return std::chrono::duration<double>(total).count();
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) fmt::print(stderr, "warning: {}\n", printable(warning));
}

// A run that has diverged must not replace an earlier checkpoint.
void check_weights(Simulation& simulation, const std::optional<std::string>& save) {
  for (const Block& block : simulation.model().blocks) {
    if (block.role != Role::weight) continue;
    const Array values = simulation.read(block.address);
    if (std::ranges::all_of(values.values<float>(), [](float value) { return std::isfinite(value); })) continue;
    const std::string cause =
        fmt::format("'{}' holds values that are not finite; try a lower rate, or check the data", block.address);
    if (save && std::filesystem::is_regular_file(*save))
      throw std::runtime_error(fmt::format("{}. {} is left as it was", cause, *save));
    return warn({cause});
  }
}

class Run {
 public:
  Run(const ProjectOptions& project, const RunOptions& options) : options_(options), project_(open_project(project)) {
    if (options.load && options.resume) refuse("give --load or --resume, not both");
    if (!options.resume) return;
    resumed_.emplace(*options.resume);
    const auto sets_seed = [](const std::string& setting) { return setting.starts_with("seed="); };
    if (!project.seed && std::ranges::none_of(project.settings, sets_seed))
      project_.set("seed", std::to_string(resumed_->seed()));
  }

  // Whatever can be refused is refused before the first step.
  void start(const BackendRequest& backend) {
    Model model = checked_model(project_);
    if (options_.evaluate) warn(check_test_data(model));
    check_output_files(options_, project_, model);
    watched_ = choose_watched(model, options_);
    simulation_.emplace(std::move(model),
                        SimulationOptions{.backend = backend,
                                          .observe_outputs = options_.save.has_value(),
                                          .observed = options_.printed,
                                          .tracked = {watched_.tracked.begin(), watched_.tracked.end()},
                                          .print = printer(options_.json ? stderr : stdout)});
    restore();
    steps_ = steps_to_run(*simulation_, options_);
    fmt::print(stderr, "{}{}\n", summary_text(simulation_->model()), describe(simulation_->backend()));
    if (steps_ > 0) simulation_->prepare();
    if (options_.log) open_log();
  }

  void finish() {
    catch_interrupts();
    const double microseconds_per_step = train();
    check_weights(*simulation_, options_.save);
    if (options_.save) {
      save_checkpoint(*simulation_, project_, *options_.save);
      fmt::print(stderr, "Saved step {} to {}\n", with_commas(simulation_->steps_done()), printable(*options_.save));
    }
    if (halt_) std::rethrow_exception(halt_);

    Report report{simulation_->steps_done(), simulation_->backend(), microseconds_per_step, {}, {}};
    for (const std::string& address : without_repeats(options_.printed))
      report.blocks.emplace_back(address, simulation_->read(address));
    if (options_.evaluate && !is_interrupted()) report.scores = simulation_->evaluate();
    fmt::print("{}", options_.json ? json_text(report) : plain_text(report));
  }

 private:
  void restore() {
    if (resumed_) {
      warn(resumed_->changed_settings(project_));
      resumed_->resume(*simulation_);
      resumed_.reset();
      return;
    }
    if (const std::optional<Checkpoint> weights = project_weights(project_, simulation_->model()))
      weights->load_into(*simulation_);
    if (options_.load) Checkpoint(*options_.load).load_into(*simulation_);
  }

  void open_log() {
    const Model& model = simulation_->model();
    std::vector<CsvLog::Columns> columns;
    for (const std::string& address : watched_.logged)
      columns.push_back({address, model.blocks[model.block_at(address)].size()});
    log_.emplace(*options_.log, columns, simulation_->steps_done());
  }

  void log(const Trace& trace) {
    std::vector<std::span<const float>> parts;
    for (const Array& block : std::span(trace.blocks).first(watched_.logged.size()))
      parts.push_back(block.values<float>());
    log_->write(parts, trace.steps);
  }

  double train() {
    const std::int64_t first = simulation_->steps_done();
    double seconds = 0;
    try {
      Progress progress(simulation_->model(), watched_.tracked, first, first + steps_);
      seconds = advance(*simulation_, steps_, [&](const Trace& trace) {
        if (log_) log(trace);
        progress.add(trace);
      });
    } catch (const Halt&) {
      halt_ = std::current_exception();
      return 0;
    }
    const std::int64_t done = simulation_->steps_done() - first;
    if (done == 0) return 0;
    const double microseconds = 1e6 * seconds / static_cast<double>(done);
    fmt::print(stderr, "{} {} in {}, {:.{}f} µs a step\n", is_interrupted() ? "Stopped after" : "Ran",
               counted(done, "step"), duration_text(seconds), microseconds, microseconds < 10 ? 2 : 1);
    return microseconds;
  }

  const RunOptions& options_;
  Project project_;
  std::optional<Checkpoint> resumed_;
  Watched watched_;
  std::optional<Simulation> simulation_;
  std::int64_t steps_ = 0;
  std::optional<CsvLog> log_;
  std::exception_ptr halt_;  // thrown on once the run is saved
};

}  // namespace

void run(const ProjectOptions& project, const BackendOptions& backend, const RunOptions& options) {
  const BackendRequest request = read_backend(backend);
  Run whole(project, options);
  whole.start(request);
  whole.finish();
}

}  // namespace ganglion::runner
