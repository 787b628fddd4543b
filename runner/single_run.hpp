// One simulation from the command line, from its options to its report. Whoever holds it takes the steps.
#pragma once

#include "engine/runtime/run_controller.hpp"
#include "formats/logs/step_log.hpp"
#include "runner/commands/commands.hpp"
#include "runner/output/report.hpp"
#include "runner/output/run_plot.hpp"
#include "runner/saving.hpp"
#include "runner/spike_recording.hpp"
#include "runner/validating.hpp"

namespace ganglion::runner {

struct Watched {
  std::vector<std::string> logged;
  std::vector<std::string> tracked;  // the logged ones come first
};

std::vector<std::string> losses_of(const Model& model);

class SingleRun {
 public:
  SingleRun(const ProjectOptions& project, RunOptions options);

  const Project& project() const { return project_; }

  // A run that is longer than the project's schedules gets the model of a project with as many steps.
  Model lengthened(Model model);

  // Whatever can be refused is refused here, and no file is written yet.
  void start(Model model, const BackendRequest& backend, bool shows_progress, const std::string& also_tracked = "");
  // Refuses files that the run must not write, and keeps other runs from them. Of several ranks, only one may.
  void claim_files();
  void open_log();

  RunController& controller() { return *controller_; }
  Simulation& simulation() { return controller_->simulation(); }
  std::int64_t steps() const { return steps_; }
  const std::vector<std::string>& tracked() const { return watched_.tracked; }

  void log(const Trace& trace);
  SpikeRecording& spikes() { return *spikes_; }

  // As many of the steps as pass neither a save nor a validation on the way. None once it has stopped early.
  std::int64_t steps_until_pause(std::int64_t steps);
  bool is_save_due() { return saving_.is_due(simulation().steps_done()); }

  bool is_validation_due() { return controller_->validator() != nullptr && controller_->validator()->is_due(); }
  bool has_stopped_early() {
    return controller_->validator() != nullptr && controller_->validator()->has_run_out_of_patience();
  }

  // Returns a line that tells of it. It comes before a save of the same step.
  std::string validate();

  // After the last step: validates that, and takes the best weights. Returns lines that tell of it.
  std::string end_validation();

  // With as much as has run.
  void write_plot();

  UnsavedNotice unsaved_notice() { return {!options_.save && controller_->learns() ? "--save FILE" : "", steps_}; }

  // Without a word.
  void write_checkpoint();

  // At the end. Throws a Diverged, even without a file to save to.
  void save();
  Report report(double microseconds_per_step, bool evaluates = true);

 private:
  std::vector<StepLog::Columns> log_columns();
  std::string record(const Validation& validation);

  RunOptions options_;
  SavingSchedule saving_;
  std::optional<std::int64_t> saved_step_;
  Project project_;
  std::optional<Checkpoint> resumed_;
  Watched watched_;
  bool is_lengthened_ = false;
  std::optional<RunController> controller_;
  std::optional<OutputFile> checkpoint_file_;
  std::optional<OutputFile> log_file_;
  std::int64_t steps_ = 0;
  std::unique_ptr<StepLog> log_;
  std::optional<ValidationLog> validation_log_;
  std::optional<RunPlot> plot_;
  std::optional<OutputFile> plot_file_;
  std::optional<SpikeRecording> spikes_;
};

}  // namespace ganglion::runner
