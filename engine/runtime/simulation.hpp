// A model on a device. This is all that a front needs to run one. One thread at a time may use it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/model/model.hpp"
#include "engine/runtime/devices/backend.hpp"
#include "engine/runtime/devices/memory.hpp"
#include "engine/runtime/divergence.hpp"
#include "engine/runtime/evaluation.hpp"
#include "engine/runtime/host_rings.hpp"
#include "engine/runtime/tracker.hpp"

namespace ganglion {

struct SimulationOptions {
  BackendRequest backend;

  // Weights, state and constants can always be read. Other blocks must be asked for, or they may never be stored.
  bool observe_outputs = true;
  std::vector<std::string> observed;
  std::vector<Tracked> tracked;

  Printer print;  // for nodes that write text
  bool guard_blocks = false;
  bool stops_at_nan = false;
  bool forgets_failures = false;  // of assertions, once they are thrown, so that the run can go on
  TableCopies table_copies;       // that an earlier simulation made on the GPU
};

class Simulation {
 public:
  Simulation(Model model, const SimulationOptions& options);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  const Model& model() const { return model_; }
  const Backend& backend() const { return backend_; }
  const Plan& plan() const { return *plan_; }
  Memory& memory() { return *memory_; }

  // The commands of a step, before any pass.
  Program program() const;

  // Plans again for other blocks than the options named. Every value stays. Not within a step.
  void observe(const std::vector<std::string>& observed, const std::vector<Tracked>& tracked);

  // Allocates, compiles and opens the host's streams now, which otherwise falls to the first step.
  void prepare();

  // With stops_at_nan, takes the copy that a NaN is traced from, which otherwise falls to the first step.
  void trace_nan_from_here();

  // After a write to the memory itself, which the steps since that copy would not repeat.
  void note_outside_change() {
    has_outside_change_ = true;
    if (guard_) guard_->disarm();
  }

  // The next step opens them again, at the rows that their blocks then count.
  void close_streams() { rings_.reset(); }

  // Takes the constants in which `now` differs from `before`. Both differ from its own model only in live properties.
  void take_constants(const Model& before, const Model& now);

  // With stops_at_nan, throws a Diverged unless the weights are finite. Steps do that only now and then.
  // If it has thrown for that already, it returns false.
  bool check_weights();

  // Throws a Halt if an assertion fails, a source ends, a sink cannot write or the run diverges.
  void run(std::int64_t steps, const OnTrace& on_trace = {});

  // For whoever runs the program itself. The first returns how many of the steps may run before the second.
  std::int64_t begin_steps(std::int64_t steps);
  void end_steps(std::int64_t steps, const OnTrace& on_trace);

  // Empty unless the data is read from the host as the run goes.
  std::string streaming_note() const;

  int busy_threads() const { return executor_ ? executor_->threads() : 1; }
  std::int64_t steps_done() const { return steps_done_; }
  void set_steps_done(std::int64_t steps) { steps_done_ = steps; }

  bool is_readable(BlockId block) const { return readable_[block]; }
  Array read(const std::string& address);
  void write(const std::string& address, const Array& values);

  // One pass over the test data with learning off. It leaves no trace in the simulation.
  std::vector<Score> evaluate();

  // With guard_blocks, those that a kernel wrote beside.
  std::vector<std::string> damaged_blocks() { return memory_->damaged_blocks(); }

 private:
  void plan_for(const std::vector<std::string>& observed, const std::vector<Tracked>& tracked);
  void check_assertions();
  void make_room(const SimulationOptions& options);
  bool set_up_nodes();  // whether any has a setup
  void prepare_executors();
  void rerun(std::int64_t steps);

  Model model_;
  BlockId own_blocks_;  // those before the tracker's
  bool observes_outputs_;
  bool forgets_failures_;
  bool has_outside_change_ = false;
  Printer print_;
  Backend backend_;
  std::vector<bool> readable_;
  std::vector<NodeId> asserting_;
  std::optional<Tracker> tracker_;
  std::shared_ptr<const Plan> plan_;
  std::optional<Plan> unobserved_plan_;  // for all but the last step of a launch
  std::optional<Memory> memory_;
  std::unique_ptr<Executor> executor_;
  std::unique_ptr<Executor> unobserved_executor_;
  std::optional<HostRings> rings_;
  std::optional<DivergenceGuard> guard_;
  std::int64_t steps_done_ = 0;
};

}  // namespace ganglion
