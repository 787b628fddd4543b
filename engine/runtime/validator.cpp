#include "engine/runtime/validator.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/runtime/task_metrics.hpp"
#include "engine/runtime/validation_rows.hpp"

namespace ganglion {
namespace {

template <class Read>
auto from_validation_record(const std::string& record, Read read) {
  try {
    return read(nlohmann::json::parse(record));
  } catch (const nlohmann::json::exception&) {
    refuse("the checkpoint's record of its validation is damaged");
  }
}

double value_of_score(const Validation& validation, const std::string& address) {
  const auto score = std::ranges::find(validation.scores, address, &Score::address);
  return score != validation.scores.end() ? score->value : NAN;
}

std::int64_t steps_of_longest_epoch(const Model& model) {
  std::int64_t steps = 1;
  for (const BuiltNode& node : model.nodes) {
    if (has_validation_rows(node)) steps = std::max(steps, ceil_div(node.source->rows, node.source->batch));
  }
  return steps;
}

}  // namespace

ValidationPlan plan_of_saved_validation(const std::string& record) {
  return from_validation_record(record, [](const nlohmann::json& all) {
    return ValidationPlan{all.at("steps").get<std::int64_t>(), all.at("seconds").get<double>(),
                          all.at("best").get<std::string>(), all.at("patience").get<std::int64_t>()};
  });
}

bool keeps_latest_weights(const std::string& record) {
  return from_validation_record(record, [](const nlohmann::json& all) { return all.at("other") == "latest"; });
}

Validator::Validator(Simulation& simulation, ValidationPlan plan)
    : simulation_(simulation),
      plan_(std::move(plan)),
      addresses_(scores_over_rows(with_validation_rows(simulation.model()))),
      validated_step_(simulation.steps_done()) {
  if (addresses_.empty()) refuse("cannot validate: no loss takes its rows from a source that has 'validation'");
  if (plan_.patience > 0 && plan_.best.empty()) plan_.best = addresses_.front();
  if (plan_.best.empty()) return;
  if (std::ranges::count(addresses_, plan_.best) == 0)
    refuse("validation has no score '{}'.{}", plan_.best, suggest(plan_.best, addresses_));
  if (plan_.steps <= 0 && plan_.seconds <= 0) plan_.steps = steps_of_longest_epoch(simulation.model());
}

std::int64_t Validator::steps_until_due(std::int64_t steps) const {
  return plan_.steps > 0 ? std::min(steps, plan_.steps - simulation_.steps_done() % plan_.steps) : steps;
}

bool Validator::is_due() const {
  if (simulation_.steps_done() == validated_step_) return false;
  if (plan_.steps > 0) return simulation_.steps_done() % plan_.steps == 0;
  return plan_.seconds > 0 && std::chrono::duration<double>(Clock::now() - validated_at_).count() >= plan_.seconds;
}

Validation Validator::measure() {
  const Model model = with_validation_rows(simulation_.model());
  Validation validation{simulation_.steps_done(), evaluate_rows(model, simulation_.backend(), simulation_.memory())};
  std::erase_if(validation.scores, [](const Score& score) { return score.test_rows == 0; });
  const double value = value_of_score(validation, plan_.best);
  const double record = best_ ? value_of_score(*best_, plan_.best) : NAN;
  validation.is_best =
      std::isfinite(value) && (!best_ || (is_more_better(plan_.best) ? value > record : value < record));
  return validation;
}

std::map<std::string, Array> Validator::read_weights() {
  std::map<std::string, Array> weights;
  for (const Block& block : simulation_.model().blocks) {
    if (block.role == Role::weight && !block.is_wiring) weights.emplace(block.address, simulation_.read(block.address));
  }
  return weights;
}

const Validation& Validator::validate() {
  last_ = measure();
  validated_step_ = last_->step;
  validated_at_ = Clock::now();
  without_gain_ = last_->is_best ? 0 : without_gain_ + 1;
  if (last_->is_best) {
    best_ = last_;
    other_weights_ = read_weights();
  }
  return *last_;
}

std::optional<Validation> Validator::finish(bool measures) {
  if (result_) return std::nullopt;
  const bool is_measured = last_ && last_->step == simulation_.steps_done();
  std::optional<Validation> extra;
  if (measures && !is_measured && !(best_ && has_run_out_of_patience())) extra = measure();
  result_ = is_measured ? last_ : extra;
  if (!best_ || (extra && extra->is_best)) return extra;
  result_ = best_;
  if (best_->step == simulation_.steps_done()) return extra;
  for (const auto& [address, values] : std::exchange(other_weights_, read_weights()))
    simulation_.write(address, values);
  has_swapped_ = true;
  return extra;
}

std::optional<SavedValidation> Validator::saved() const {
  if (plan_.best.empty()) return std::nullopt;
  nlohmann::json scores = nlohmann::json::array();
  for (const Score& score : best_ ? best_->scores : std::vector<Score>{})
    scores.push_back({{"address", score.address}, {"value", score.value}, {"rows", score.test_rows}});
  const nlohmann::json record{{"steps", plan_.steps},
                              {"seconds", plan_.seconds},
                              {"best", plan_.best},
                              {"patience", plan_.patience},
                              {"best_step", best_ ? best_->step : 0},
                              {"best_scores", scores},
                              {"without_gain", without_gain_},
                              {"other", has_swapped_ ? "latest" : "best"}};
  return SavedValidation{record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace), other_weights_};
}

bool Validator::go_on_from(SavedValidation saved) {
  if (plan_of_saved_validation(saved.record).best != plan_.best) return false;
  from_validation_record(saved.record, [&](const nlohmann::json& all) {
    without_gain_ = all.at("without_gain").get<std::int64_t>();
    Validation best{.step = all.at("best_step").get<std::int64_t>(), .is_best = true};
    // JSON has null for what is not finite.
    for (const nlohmann::json& score : all.at("best_scores")) {
      best.scores.push_back({score.at("address").get<std::string>(),
                             score.at("value").is_null() ? NAN : score.at("value").get<double>(),
                             score.at("rows").get<std::int64_t>()});
    }
    if (!best.scores.empty()) best_ = std::move(best);
  });
  other_weights_ = std::move(saved.weights);
  return true;
}

}  // namespace ganglion
