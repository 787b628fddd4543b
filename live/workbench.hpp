// A simulation that follows a project through its edits. Only the simulation's thread uses it.
#pragma once

#include <filesystem>
#include <functional>

#include "editing/revision.hpp"
#include "engine/runtime/run_controller.hpp"
#include "live/controls.hpp"
#include "live/debugger.hpp"
#include "live/inheritance.hpp"
#include "live/orders.hpp"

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

  // Each of the rest throws an InputError if there is no simulation. All but `run_task` finish a step that is under
  // way.
  void prepare();
  void run(std::int64_t steps);
  void check_weights();  // where a run stops by itself
  std::optional<Stop> run_task(const Breaks& breaks);
  void evaluate();
  void profile();
  void save(const std::filesystem::path& path);
  void load(const std::filesystem::path& path);
  void resume(const std::filesystem::path& path);
  void predict(const order::Predict& wanted);
  void export_model(const order::ExportOnnx& wanted);
  void export_model(const order::ExportNir& wanted);

  void fill(Snapshot& snapshot);

 private:
  Simulation& between_steps();
  std::shared_ptr<const editing::Revision> as_resumed(std::shared_ptr<const editing::Revision> revision) const;
  void adopt(std::unique_ptr<RunController> run);
  void rebuild(const editing::Revision* before);
  void start_weights(RunController& run, const editing::Revision* before);
  void start_debugger();
  void record(const Trace& trace);
  void forget_histories();
  void tell_written(const std::string& what, const FileToWrite& file, const std::vector<std::string>& warnings);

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
  std::vector<std::string> observed_;
  std::vector<Tracked> tracked_;
  std::vector<std::string> history_names_;  // of each tracked block

  std::map<std::string, History> histories_;
  std::map<std::string, SpikeHistory> spikes_;
  std::string printed_;
  std::shared_ptr<const Outline> outline_;
  std::shared_ptr<const Profile> profile_;
  std::shared_ptr<const Evaluation> evaluation_;
};

}  // namespace ganglion::live
