// What the editor adds to a Validator: its plan under `editor.validation`, a pace that needs no plan, and the curves.
#pragma once

#include "editing/revision.hpp"
#include "engine/runtime/run_controller.hpp"
#include "live/snapshot.hpp"

namespace ganglion::live {

// The keys under `editor.validation`.
const std::vector<Property>& validation_options();

// As many of the steps as pass neither a validation nor the project's last step.
std::int64_t steps_until_validation(RunController& run, std::int64_t steps);

class Validating {
 public:
  // All that it needs to go on in another run.
  struct Progress {
    std::optional<SavedValidation> choice;
    std::shared_ptr<const Validations> curves;
  };

  explicit Validating(std::function<void(Message)> tell) : tell_(std::move(tell)) {}

  Progress progress(RunController* run) const;
  // Without a run, or without a choice, it takes only the curves.
  void go_on_from(Progress progress, RunController* run);

  // Throws an InputError if the plan is wrong.
  void follow(RunController& run, const std::shared_ptr<const editing::Revision>& revision);

  // Also throws a Halt if the patience has run out.
  void before_steps(RunController& run, const std::shared_ptr<const editing::Revision>& revision);
  void after_steps(RunController& run, Clock::duration spent);

  // Whether the run has come to where it takes its best weights.
  bool is_at_the_end(RunController& run) const;
  void take_best_weights(RunController& run);
  bool has_ended() const { return has_ended_; }

  const std::shared_ptr<const Validations>& curves() const { return curves_; }

 private:
  void start(RunController& run, const ValidationPlan& plan, bool is_automatic);
  void validate_if_cheap(RunController& run, Clock::duration spent);
  void give_up(const std::exception& cause);
  void add_to_curves(const Validation& validation);

  std::function<void(Message)> tell_;
  std::shared_ptr<const editing::Revision> followed_;
  std::optional<std::pair<ValidationPlan, bool>> asked_;  // and whether it is automatic
  bool is_automatic_ = false;
  bool has_ended_ = false;  // so the simulation holds the best weights
  Clock::duration until_next_{};
  Clock::duration last_cost_{};
  std::shared_ptr<const Validations> curves_;
};

}  // namespace ganglion::live
