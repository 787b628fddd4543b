#include "api/simulation_state.hpp"
#include "engine/runtime/validation_rows.hpp"

namespace ganglion::api {

std::map<std::string, double> Simulation::validate() {
  return state_->in_turn([&] {
    state_->run->require_finite_weights();
    ganglion::Simulation& simulation = state_->simulation();
    std::vector<Score> scores =
        evaluate_rows(with_validation_rows(simulation.model()), simulation.backend(), simulation.memory());
    std::erase_if(scores, [](const Score& score) { return score.test_rows == 0; });
    return State::by_address(scores);
  });
}

void Simulation::start_validation(const ValidationOptions& options) {
  State& state = *state_;
  state.in_turn([&] {
    if (options.every_steps < 0 || options.every_seconds < 0 || options.patience < 0)
      refuse("the interval and the patience of a validation cannot be negative");
    const Validator* before = state.validating != State::Validating::no ? state.run->validator() : nullptr;
    ValidationPlan plan = before != nullptr ? before->plan() : ValidationPlan{};
    if (options.every_steps > 0 || options.every_seconds > 0) {
      plan.steps = options.every_steps;
      plan.seconds = options.every_seconds;
    }
    if (!options.best.empty()) plan.best = options.best;
    if (options.patience > 0) plan.patience = options.patience;
    state.run->continue_validation(plan, before != nullptr ? before->saved() : std::nullopt);
    state.validating = State::Validating::yes;
  });
}

bool Simulation::is_validating() const {
  return state_->in_turn([&] { return state_->validating != State::Validating::no; });
}

bool Simulation::has_run_out_of_patience() const {
  return state_->in_turn([&] {
    return state_->validating != State::Validating::no && state_->run->validator()->has_run_out_of_patience();
  });
}

std::optional<Validation> Simulation::finish_validation() {
  State& state = *state_;
  return state.in_turn([&]() -> std::optional<Validation> {
    if (state.validating == State::Validating::no) return std::nullopt;
    state.run->require_finite_weights();
    Validator& validator = *state.run->validator();
    const std::optional<ganglion::Validation> last = validator.finish(true);
    if (last && (state.validations.empty() || state.validations.back().step != last->step))
      state.validations.push_back({last->step, State::by_address(last->scores)});
    state.validating = State::Validating::finished;
    const std::optional<ganglion::Validation>& result = validator.result();
    if (!result) return std::nullopt;
    return Validation{result->step, State::by_address(result->scores)};
  });
}

std::vector<Validation> Simulation::validations() const {
  return state_->in_turn([&] { return state_->validations; });
}

}  // namespace ganglion::api
