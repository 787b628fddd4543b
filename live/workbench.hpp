// A simulation that follows a project through its edits. Only the simulation's thread uses it.
#pragma once

#include <filesystem>
#include <functional>

#include "editing/revision.hpp"
#include "engine/runtime/run_controller.hpp"
#include "live/autosave.hpp"
#include "live/controls.hpp"
#include "live/debugger.hpp"
#include "live/earlier_runs.hpp"
#include "live/inheritance.hpp"
#include "live/orders.hpp"
#include "live/state_ring.hpp"
#include "live/watching.hpp"

namespace ganglion::live {

class Workbench {
 public:
  explicit Workbench(std::function<void(Message)> tell) : tell_(std::move(tell)) {}

  // These five take effect at the next `catch_up`, so that a burst of them costs one new plan.
  void revise(std::shared_ptr<const editing::Revision> revision, const editing::Moves& moves);
  void watch(Watch watch) { watch_ = std::move(watch); }
  Controls& controls() { return controls_; }
  void set_device(std::optional<DeviceKind> device);
  void reset();

  void catch_up();
  void close();

  bool is_on_gpu() const { return simulation_ && simulation_->backend().device_kind == DeviceKind::cuda; }
  bool is_within_step() const { return debugger_ && debugger_->next_task() != nullptr; }
  std::int64_t steps_done() const { return simulation_ ? simulation_->steps_done() : inheritance_.steps(); }

  // While the run is going, all of its time counts as training, also the waits under a speed limit.
  void note_going(bool is_going);

  // Each of the rest throws an InputError if there is no simulation. All but `run_task` finish a step that is under
  // way.
  void prepare();
  void run(std::int64_t steps);
  void check_weights();  // where a run stops by itself
  std::optional<Stop> run_task(const Breaks& breaks);
  void evaluate();
  void profile();
  void save(const order::SaveCheckpoint& wanted);
  void take_over(const order::TakeOver& other);
  void load(const std::filesystem::path& path);
  void predict(const order::Predict& wanted);
  void export_model(const order::ExportOnnx& wanted);
  void export_model(const order::ExportNir& wanted);
  void resume(const std::filesystem::path& path, const std::string& name);
  void resume_training(const std::string& name);
  void take_best_weights();

  // Whether it holds the best weights of a validation, with which a run stops.
  bool has_ended() const { return validating_.has_ended(); }

  // These do as the orders of the same names.
  void rewind(std::int64_t id, std::shared_ptr<const editing::Revision> revision);
  void drop_earlier_runs() { earlier_runs_.clear(); }
  void set_keeping(std::optional<std::int64_t> timeline_bytes, std::optional<double> autosave_seconds);

  // The snapshots then offer the last good state.
  void note_divergence();

  void fill(Snapshot& snapshot);

 private:
  // Where the run stands among the kept states, which are named by their ids.
  struct Place {
    std::int64_t origin = 0;  // the latest that it comes from
    std::int64_t shown = 0;
    std::int64_t before_change = 0;
    std::int64_t last_good = 0;
    bool has_moved = true;   // steps or a file have changed its values since the origin
    bool is_edited = false;  // since the origin
    bool is_too_large = false;
    Clock::time_point next_state;
    std::set<std::string> last_changed;  // the settings of the last edit
    Clock::time_point last_edit;
  };

  Simulation& between_steps();
  std::shared_ptr<const editing::Revision> as_resumed(std::shared_ptr<const editing::Revision> revision) const;
  void adopt(std::unique_ptr<RunController> run);
  bool can_keep_plan() const;
  std::unique_ptr<RunController> make_run();
  void rebuild(const editing::Revision* before);
  void start_weights(RunController& run, const editing::Revision* before);
  void start_debugger();
  void record(const Trace& trace);
  void forget_histories();
  void tell_written(const std::string& what, const FileToWrite& file, const std::vector<std::string>& warnings);
  void start_over();
  void go_on_with(const Checkpoint& checkpoint, std::unique_ptr<RunController> resumed);

  // These are in rewinding.cpp.
  bool keep_state(bool even_if_diverged, std::int64_t spared);
  void mark_state(const std::string& before);
  void note_edit(bool keeps_its_plan);
  void before_replacing_values(const std::string& event);
  void before_steps();
  void after_steps(Clock::duration spent);
  void leave_the_past(bool takes_another_way);
  void restore(const KeptState& state, std::shared_ptr<const editing::Revision> revision);
  void save_training();
  void follow_project_file(const editing::Revision& revision);
  std::shared_ptr<const Curves> curves() const;
  void fill_in_the_past(Snapshot& snapshot);

  std::function<void(Message)> tell_;
  std::optional<DeviceKind> device_;
  Watch watch_;
  Controls controls_;
  std::shared_ptr<const editing::Revision> edited_;  // the last one without errors
  Settings resumed_settings_;                        // in which a resumed run differs from it
  std::shared_ptr<const editing::Revision> wanted_;  // with those
  std::vector<editing::Moves> moves_to_wanted_;
  std::vector<editing::Moves> moves_since_wanted_;
  bool needs_rebuild_ = false;

  // Without a simulation, it is the revision that failed to give one, and the inheritance holds the weights.
  std::shared_ptr<const editing::Revision> built_;
  std::unique_ptr<RunController> run_;
  Simulation* simulation_ = nullptr;  // the run's
  std::optional<Debugger> debugger_;
  Inheritance inheritance_;
  RunController::Lineage lineage_;
  bool has_a_past_ = false;  // its values are no longer those that it would start with
  Clock::duration unsaved_training_{};
  std::optional<Clock::time_point> counted_until_;  // while it is going
  std::string told_device_;
  std::vector<std::string> observed_;
  Tracking tracking_;

  StateRing ring_;
  Place place_;
  std::shared_ptr<ProjectVersion> version_;                  // of the built revision
  std::shared_ptr<const ProjectVersion> first_run_version_;  // under which it took the first step of its curves
  std::shared_ptr<const ProjectVersion> last_run_version_;   // under which it took its last step
  std::set<std::string> unknown_blocks_;                     // that the state which it went back to does not hold
  EarlierRuns earlier_runs_;
  Autosave autosave_;
  Validating validating_{tell_};

  std::map<std::string, History> histories_;
  std::map<std::string, SpikeHistory> spikes_;
  std::string printed_;
  std::shared_ptr<const Outline> outline_;
  std::shared_ptr<const Profile> profile_;
  std::shared_ptr<const Evaluation> evaluation_;
};

}  // namespace ganglion::live
