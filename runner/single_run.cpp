#include "runner/single_run.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "engine/runtime/schedule_end.hpp"
#include "formats/logs/csv_log.hpp"
#include "formats/logs/event_log.hpp"
#include "runner/interrupt.hpp"
#include "runner/loading.hpp"
#include "runner/output/messages.hpp"

namespace ganglion::runner {
namespace {

std::vector<std::string> without_repeats(const std::vector<std::string>& addresses) {
  std::vector<std::string> unique;
  for (const std::string& address : addresses) {
    if (std::ranges::find(unique, address) == unique.end()) unique.push_back(address);
  }
  return unique;
}

Watched choose_watched(const Model& model, const RunOptions& options, bool shows_progress) {
  const std::vector<std::string> losses = losses_of(model);
  Watched watched{options.tracked.empty() && (options.log || options.plot) ? losses : without_repeats(options.tracked),
                  {}};
  if ((options.log || options.plot) && watched.logged.empty())
    refuse("the project has no loss to {}; name some blocks with --track", options.log ? "log" : "plot");
  watched.tracked = watched.logged;
  for (const std::string& loss : shows_progress ? losses : losses_to_track(model)) watched.tracked.push_back(loss);
  watched.tracked = without_repeats(watched.tracked);
  return watched;
}

std::int64_t steps_to_run(const Graph& graph, std::int64_t steps_done, const RunOptions& options) {
  constexpr std::int64_t most_steps = std::int64_t{1} << 53U;
  if (options.steps) {
    const std::optional<std::int64_t> steps = parse_integer(*options.steps);
    if (!steps || *steps < 0 || *steps > most_steps)
      refuse("--steps needs a whole number from 0 to {}, not '{}'", most_steps, *options.steps);
    return *steps;
  }
  if (!graph.steps) refuse("the project has no 'steps'; add it, or give --steps");
  return std::max<std::int64_t>(0, *graph.steps - steps_done);
}

Printer printer(std::FILE* stream) {
  return [stream](std::string_view text) {
    fmt::print(stream, "{}", text);
    std::fflush(stream);
  };
}

}  // namespace

std::vector<std::string> losses_of(const Model& model) {
  std::vector<std::string> losses;
  for (const NodeId id : model.running_order()) {
    if (model.nodes[id].measures.objective)
      losses.push_back(model.blocks[model.nodes[id].measures.objective.id()].address);
  }
  return losses;
}

SingleRun::SingleRun(const ProjectOptions& project, RunOptions options)
    : options_(std::move(options)), saving_(options_), project_(open_project(project)) {
  if (options_.load && options_.resume) refuse("give --load or --resume, not both");
  if (!options_.resume) return;
  resumed_.emplace(*options_.resume);
  for (const auto& [key, value] : settings_to_resume(*resumed_, project_)) {
    const auto sets_it = [&, &key = key](const std::string& setting) { return setting.starts_with(key + "="); };
    if (std::ranges::none_of(project.settings, sets_it) && !(key == "seed" && project.seed)) project_.set(key, value);
  }
}

Model SingleRun::lengthened(Model model) {
  const std::int64_t done = resumed_ ? resumed_->record().steps : 0;
  const std::int64_t steps = steps_to_run(model.graph, done, options_);
  is_lengthened_ = steps > 0 && needs_longer_schedule(model, done + steps);
  if (!is_lengthened_) return model;
  project_.set("steps", std::to_string(done + steps));
  return checked_model(project_, false);
}

void SingleRun::start(Model model, const BackendRequest& backend, bool shows_progress,
                      const std::string& also_tracked) {
  watched_ = choose_watched(model, options_, shows_progress);
  if (!also_tracked.empty() && std::ranges::count(watched_.tracked, also_tracked) == 0)
    watched_.tracked.push_back(also_tracked);
  std::vector<Tracked> tracked(watched_.tracked.begin(), watched_.tracked.end());
  std::ranges::copy(spikes_.emplace(without_repeats(options_.spikes), options_, model).tracked(),
                    std::back_inserter(tracked));
  RunController& run =
      controller_.emplace(project_, registry(), std::move(model),
                          RunController::Options{.simulation = {.backend = backend,
                                                                .observe_outputs = false,
                                                                .observed = options_.printed,
                                                                .tracked = tracked,
                                                                .print = printer(options_.json ? stderr : stdout),
                                                                .stops_at_nan = true},
                                                 .warn = warn_of,
                                                 .may_be_saved = options_.save.has_value()},
                          RunController::Lineage{.is_lengthened = is_lengthened_});
  if (resumed_) {
    run.resume(*resumed_);
    resumed_.reset();
  } else {
    run.start_weights(options_.load ? std::optional(Checkpoint(*options_.load)) : std::nullopt);
  }
  const Graph& graph = simulation().model().graph;
  steps_ = steps_to_run(graph, simulation().steps_done(), options_);
  if (const std::optional<ValidationPlan> plan = validation_plan(options_, run.resumed_validation_plan()))
    run.start_validation(*plan);
  if (options_.plot) plot_.emplace(watched_.logged, run.validator() != nullptr ? run.validator()->plan().best : "");
  if (has_stopped_early()) {
    steps_ = 0;
  } else if (steps_ == 0 && options_.resume && !options_.steps) {
    tell("The run has already reached the project's {}; --steps runs more.\n", counted(*graph.steps, "step"));
  }
  for (const std::string& address : options_.printed) {
    if (steps_ == 0) run.require_computed(address);
  }
  if (options_.evaluate) run.check_evaluation(steps_ > 0);
}

void SingleRun::claim_files() {
  if (options_.save) checkpoint_file_ = controller_->claim(*options_.save, FileKind::checkpoint);
  if (options_.save && steps_ > 0) controller_->prepare_to_save();
  spikes_->claim_file(*controller_);
  if (options_.plot) {
    if (std::filesystem::path(*options_.plot).extension() != ".svg") refuse("--plot needs a name that ends in .svg");
    for (const std::optional<std::string>& other : {options_.save, options_.log}) {
      if (other && is_same_file(*other, *options_.plot)) refuse("--plot {} would replace another result", *other);
    }
    plot_file_ = controller_->claim(*options_.plot, FileKind::chart);
  }
  // A log may also go to a pipe or a device, beside which no file can stand.
  const bool has_a_place =
      options_.log && (EventLog::is_meant_by(*options_.log) || !std::filesystem::exists(*options_.log) ||
                       std::filesystem::is_regular_file(*options_.log));
  if (has_a_place && controller_->validator() != nullptr && steps_ > 0)
    validation_log_.emplace(*controller_, *options_.log, controller_->validator()->addresses());
  if (!options_.log || EventLog::is_meant_by(*options_.log)) return;
  log_file_ = controller_->claim(*options_.log, FileKind::log, CsvLog::header_of(log_columns()));
  if (options_.save && is_same_file(*options_.log, *options_.save))
    refuse("--log {} would replace a checkpoint", *options_.log);
}

std::vector<StepLog::Columns> SingleRun::log_columns() {
  const Model& model = simulation().model();
  std::vector<StepLog::Columns> columns;
  for (const std::string& address : watched_.logged)
    columns.push_back({address, model.blocks[model.block_at(address)].size()});
  return columns;
}

void SingleRun::open_log() {
  if (!options_.log) return;
  const std::int64_t done = simulation().steps_done();
  if (validation_log_) validation_log_->open(done);
  if (!log_file_) {
    log_ = std::make_unique<EventLog>(*options_.log, log_columns(), done);
    return;
  }
  if (steps_ == 0 && std::filesystem::is_regular_file(*options_.log)) return;  // it has nothing to put in its place
  const auto open = [&] { log_ = std::make_unique<CsvLog>(*options_.log, log_columns(), done); };
  // A resumed run goes on with its log.
  done > 0 ? open() : warn(log_file_->replace(open));
}

void SingleRun::log(const Trace& trace) {
  if (plot_) plot_->add(trace);
  if (!log_) return;
  std::vector<std::span<const float>> parts;
  for (const Array& block : std::span(trace.blocks).first(watched_.logged.size()))
    parts.push_back(block.values<float>());
  log_->write(parts, trace.steps);
}

std::int64_t SingleRun::steps_until_pause(std::int64_t steps) {
  if (has_stopped_early()) return 0;
  if (const Validator* validator = controller_->validator()) steps = validator->steps_until_due(steps);
  return saving_.steps_until_due(simulation().steps_done(), steps);
}

std::string SingleRun::record(const Validation& validation) {
  if (validation_log_) validation_log_->write(validation);
  if (plot_) plot_->add(validation);
  return validation_line(validation, controller_->validator()->plan());
}

std::string SingleRun::validate() {
  controller_->require_finite_weights();
  return record(controller_->validator()->validate());
}

std::string SingleRun::end_validation() {
  Validator* validator = controller_->validator();
  if (validator == nullptr) return "";
  controller_->require_finite_weights();
  const std::optional<Validation> last = validator->finish(!is_interrupted());
  std::string lines = last && steps_ > 0 ? record(*last) : "";
  if (has_stopped_early()) {
    lines += fmt::format("Stopped early at step {}, after {} without a gain; a higher --patience runs more\n",
                         with_commas(simulation().steps_done()), counted(validator->plan().patience, "validation"));
  }
  if (!validator->result() || validator->result()->step == simulation().steps_done()) return lines;
  saved_step_.reset();
  return lines +
         fmt::format("Going back to the best weights, those of step {}\n", with_commas(validator->result()->step));
}

void SingleRun::write_plot() {
  if (plot_file_ && steps_ > 0) warn(plot_file_->replace(plot_->svg(simulation().model().graph.name)));
}

void SingleRun::write_checkpoint() {
  controller_->require_finite_weights();
  if (!checkpoint_file_ || saved_step_ == simulation().steps_done()) return;
  spikes_->secure();
  controller_->save(*checkpoint_file_, saving_.older_versions());
  saved_step_ = simulation().steps_done();
  saving_.restart_clock();
}

void SingleRun::save() {
  tell("{}", end_validation());
  write_checkpoint();
  if (!options_.save) return;
  tell("Saved step {} to {}\n", with_commas(simulation().steps_done()), printable(*options_.save));
}

Report SingleRun::report(double microseconds_per_step, bool evaluates) {
  Report report{simulation().steps_done(),
                simulation().backend().device_kind,
                simulation().backend().executor,
                microseconds_per_step,
                {},
                {},
                spikes_->counts()};
  if (const Validator* validator = controller_->validator()) report.validation = validator->result();
  report.has_stopped_early = has_stopped_early();
  for (const std::string& address : without_repeats(options_.printed))
    report.blocks.emplace_back(address, simulation().read(address));
  if (options_.evaluate && evaluates && !is_interrupted()) report.scores = controller_->evaluate();
  return report;
}

}  // namespace ganglion::runner
