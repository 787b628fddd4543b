// Loads, resumes, paces, evaluates and saves a run. The command line, ranks, sweeps, the API and the editor all go
// through it, so that each refuses the same things and none loses a file.
#pragma once

#include <functional>
#include <memory>

#include "engine/project/settings.hpp"
#include "engine/runtime/checkpoints/checkpoint.hpp"
#include "engine/runtime/checkpoints/provenance.hpp"
#include "engine/runtime/pace.hpp"
#include "engine/runtime/validator.hpp"

namespace ganglion {

// The top-level keys in which a project must follow a saved run to go on with it: the seed, and `steps` if the run
// was lengthened.
Settings settings_to_resume(const Checkpoint& run, const Project& project);

class RunController {
 public:
  struct Options {
    SimulationOptions simulation;
    std::function<void(const std::string&)> warn;
    bool may_be_saved = true;
  };

  // What outlives an edit of the project, along with the weights.
  struct Lineage {
    std::int64_t steps = 0;  // whose training the provenance knows of
    Provenance provenance;
    std::map<std::filesystem::path, FileVersion> own_files;  // that hold an earlier step of this run
    bool is_lengthened = false;
  };

  // The model must be the project's. The weights that the project names are not loaded yet.
  RunController(Project project, const Registry& registry, Model model, Options options, Lineage lineage);

  const Project& project() const { return project_; }
  Simulation& simulation() { return simulation_; }
  const SimulationOptions& simulation_options() const { return options_.simulation; }
  Lineage lineage();
  bool learns() { return !learners().empty(); }

  // It warns of all that keeps the weights from being used as they are.
  void load(const Checkpoint& weights);

  // For a caller that goes on to `require_trained`.
  void load_quietly(const Checkpoint& weights);

  // Loads those that the project names, and then `more`.
  void start_weights(const std::optional<Checkpoint>& more = {});

  // Before any step, and with a project that has the settings_to_resume.
  void resume(const Checkpoint& run);

  // A new controller that goes on with the saved run, so that files and streams open at its step. This one stays.
  std::unique_ptr<RunController> resumed(const Checkpoint& run);

  // For a caller that puts back the blocks which the run had with this lineage. Files and streams open at that step.
  void go_back(Lineage lineage);

  // After a change of live properties. Both models differ from its own only in those.
  void take_live_properties(Project project, const Model& before, const Model& now);

  // Throws a Halt where the next step would learn at a rate of 0, beyond the project's `steps`.
  void run(std::int64_t steps, const OnTrace& on_trace);

  // Runs as many of them as take about 10 ms, and returns how many that were.
  std::int64_t launch(std::int64_t steps, const OnTrace& on_trace);

  // Throws a Diverged unless the weights are finite. Steps look only now and then, so a run ends with this.
  void require_finite_weights();

  // The same for a front that may take one step at a time, as often as costs it little.
  void check_weights_if_cheap();

  Array read(const std::string& address);
  void require_computed(const std::string& address) const;
  void write(const std::string& address, const Array& values);

  // Of weights that an edit has started anew.
  void note_first_values(const std::vector<std::string>& weights);

  // Throws an InputError unless the weights of these nodes are trained, and for the very graph and data that the nodes
  // now have. `purpose` is a verb such as "export".
  void require_trained(const std::set<NodeId>& nodes, const std::string& purpose);

  // How the data set prepared its rows when the weights were trained, or else how it does now.
  DataRecipe trained_recipe(const std::string& dataset);

  // Throws and warns as `evaluate` would, so that a front can ask before it trains.
  void check_evaluation(bool trains_first);
  std::vector<Score> evaluate();

  // From now on the front is to stop its steps where the validator is due, and to `finish` it before the last save.
  // After a resume it goes on with the best weights that the checkpoint has. Throws an InputError.
  Validator& start_validation(const ValidationPlan& plan);
  // The same with the choice that a validator has `saved`. If that one was finished, the latest weights come back.
  Validator& continue_validation(ValidationPlan plan, std::optional<SavedValidation> saved);
  void stop_validation() { validator_.reset(); }
  Validator* validator() { return validator_ ? &*validator_ : nullptr; }

  // After a resume, that of the saved run, if it chose its best weights.
  std::optional<ValidationPlan> resumed_validation_plan() const;

  // Throws an InputError unless a file of this kind may be written there.
  OutputFile claim(const std::filesystem::path& path, FileKind kind, const std::string& header = "") const;

  // For a run that was not `may_be_saved`. Its simulation must then observe what its options now name, and take a step.
  void allow_saving();

  // Does now what would fall to the first save, and may take long for large data, since a signal leaves little time.
  void prepare_to_save();

  // `older_versions` is as for replace_file.
  void save(const OutputFile& file, int older_versions = 0);

  // Each text is told only once.
  void warn(const std::vector<std::string>& warnings);

 private:
  const std::shared_ptr<const Setup>& setup();
  std::shared_ptr<const Setup> setup_of(const Checkpoint& checkpoint);
  const std::vector<NodeId>& learners();
  void note_group_files();
  void note_steps();
  void note_loaded(const Checkpoint& checkpoint, std::vector<std::string> weights,
                   const std::shared_ptr<const Setup>& trained);
  void warn_of_weights(const Checkpoint& weights);

  Project project_;
  const Registry& registry_;
  std::vector<std::string> lasting_outputs_;
  Options options_;
  Simulation simulation_;
  Lineage lineage_;
  FileDigests files_;
  Pace pace_;
  Clock::time_point next_weight_check_;
  std::optional<std::pair<std::int64_t, std::set<std::string>>> restored_;  // a resume's step, and its blocks
  std::shared_ptr<const Setup> setup_;
  std::optional<std::vector<NodeId>> learners_;
  std::set<std::string> warned_;
  std::optional<SavedValidation> resumed_validation_;  // with the best weights
  std::optional<Validator> validator_;
};

}  // namespace ganglion
