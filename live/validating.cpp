#include "live/validating.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/runtime/validation_rows.hpp"

namespace ganglion::live {
namespace {

Properties validation_settings(const Project& project) {
  Properties settings;
  const yaml::Value* editor = project.tree().find("editor");
  const yaml::Value* written = editor != nullptr ? editor->find("validation") : nullptr;
  if (written == nullptr || written->is_null()) return settings;
  if (!written->is_map()) refuse("editor.validation must be a map, such as {{every: 200, patience: 5}}");
  for (const yaml::Entry& entry : written->entries) {
    const Property* option = find_named(validation_options(), entry.key);
    if (option == nullptr)
      refuse("editor.validation has no key '{}'.{}", entry.key, suggest(entry.key, names_of(validation_options())));
    try {
      settings.set(entry.key, option->parse(entry.value), true, entry.line);
    } catch (const InputError& cause) {
      refuse("editor.validation: {}", cause.what());
    }
  }
  return settings;
}

void require_patience(RunController& run) {
  if (run.validator() == nullptr || !run.validator()->has_run_out_of_patience()) return;
  throw Halt("the run has stopped early, so it goes on only with a higher patience, or with none");
}

bool is_at_last_step(const Simulation& simulation) { return simulation.model().graph.steps == simulation.steps_done(); }

}  // namespace

const std::vector<Property>& validation_options() {
  static const std::vector<Property> options{
      {.name = "every",
       .type = PropertyType::integer,
       .help = "steps between validations, or 0 for none; by default an epoch if it chooses weights, and else as often "
               "as takes a twentieth of the time",
       .least = 0},
      {.name = "best", .help = "the score that chooses the best weights, such as net/loss.value"},
      {.name = "patience",
       .type = PropertyType::integer,
       .help = "validations without a gain, after which the run stops with its best weights",
       .least = 1}};
  return options;
}

std::int64_t steps_until_validation(RunController& run, std::int64_t steps) {
  if (run.validator() == nullptr) return steps;
  const std::int64_t left = run.simulation().model().graph.steps.value_or(0) - run.simulation().steps_done();
  return run.validator()->steps_until_due(left > 0 ? std::min(steps, left) : steps);
}

Validating::Progress Validating::progress(RunController* run) const {
  return {run != nullptr && run->validator() != nullptr ? run->validator()->saved() : std::nullopt, curves_};
}

void Validating::go_on_from(Progress progress, RunController* run) {
  curves_ = std::move(progress.curves);
  followed_.reset();
  asked_.reset();
  has_ended_ = false;
  until_next_ = {};
  if (run == nullptr) return;
  run->stop_validation();
  if (!progress.choice) return;
  const std::string record = progress.choice->record;
  Validator& validator = run->continue_validation(plan_of_saved_validation(record), std::move(progress.choice));
  has_ended_ = keeps_latest_weights(record);
  if (has_ended_) validator.finish(false);
}

void Validating::follow(RunController& run, const std::shared_ptr<const editing::Revision>& revision) {
  if (revision == followed_ && !has_ended_) return;
  const Properties settings = validation_settings(revision->project);
  const ValidationPlan plan{.steps = settings.has("every") ? settings.long_integer("every") : 0,
                            .best = settings.has("best") ? settings.text("best") : "",
                            .patience = settings.has("patience") ? settings.long_integer("patience") : 0};
  const std::pair asked(plan, plan == ValidationPlan{} && !settings.has("every"));
  // Before the latest weights can take the place of the best.
  if (has_ended_ && plan.patience > 0 && plan.patience <= run.validator()->plan().patience) require_patience(run);
  if (asked != asked_ || has_ended_) start(run, plan, asked.second);
  asked_ = asked;
  followed_ = revision;
}

void Validating::start(RunController& run, const ValidationPlan& plan, bool is_automatic) {
  const bool is_asked_for = plan != ValidationPlan{};
  is_automatic_ = is_automatic && std::ranges::any_of(run.simulation().model().nodes, has_validation_rows);
  if (!is_asked_for && !is_automatic_ && run.validator() == nullptr) return;
  try {
    run.continue_validation(plan, progress(&run).choice);
  } catch (const InputError& cause) {
    if (is_asked_for) throw;
    give_up(cause);
  }
  if (std::exchange(has_ended_, false)) tell_({Message::Kind::note, "The run goes on from its latest weights"});
}

// Nobody has asked for it, so it must not stop the run.
void Validating::give_up(const std::exception& cause) {
  is_automatic_ = false;
  tell_({Message::Kind::warning, fmt::format("The run goes on without validation: {}", cause.what())});
}

void Validating::before_steps(RunController& run, const std::shared_ptr<const editing::Revision>& revision) {
  follow(run, revision);
  require_patience(run);
}

void Validating::after_steps(RunController& run, Clock::duration spent) {
  if (run.validator() == nullptr) return;
  if (is_automatic_) return validate_if_cheap(run, spent);
  if (run.validator()->is_due()) add_to_curves(run.validator()->validate());
}

void Validating::validate_if_cheap(RunController& run, Clock::duration spent) {
  constexpr int run_time_per_validation_time = 20;
  until_next_ -= spent;
  if (until_next_.count() > 0 && !is_at_last_step(run.simulation())) return;
  const Clock::time_point start = Clock::now();
  try {
    add_to_curves(run.validator()->validate());
  } catch (const std::runtime_error& cause) {
    give_up(cause);
  }
  // The lesser of two, since the first one also compiles.
  const Clock::duration cost = Clock::now() - start;
  until_next_ = run_time_per_validation_time * std::min(cost, last_cost_);
  last_cost_ = cost;
}

void Validating::add_to_curves(const Validation& validation) {
  constexpr std::size_t most_points = 1024;
  auto curves = curves_ ? std::make_shared<Validations>(*curves_) : std::make_shared<Validations>();
  for (const Score& score : validation.scores) {
    std::vector<ScoreAtStep>& points = (*curves)[score.address];
    std::erase_if(points, [&](const ScoreAtStep& point) { return point.step >= validation.step; });
    if (points.size() == most_points) {
      // The point with the nearest neighbours goes, so that the rest stay spread over the run.
      std::size_t densest = 1;
      const auto gap = [&](std::size_t index) { return points[index + 1].step - points[index - 1].step; };
      for (std::size_t index = 2; index + 1 < points.size(); ++index)
        densest = gap(index) < gap(densest) ? index : densest;
      points.erase(points.begin() + static_cast<std::ptrdiff_t>(densest));
    }
    points.push_back({validation.step, score.value});
  }
  curves_ = std::move(curves);
}

bool Validating::is_at_the_end(RunController& run) const {
  const Validator* validator = run.validator();
  return validator != nullptr && validator->best() && !has_ended_ &&
         (validator->has_run_out_of_patience() || is_at_last_step(run.simulation()));
}

void Validating::take_best_weights(RunController& run) {
  Validator& validator = *run.validator();
  if (const std::optional<Validation> last = validator.finish(true)) add_to_curves(*last);
  has_ended_ = true;
  const std::string why =
      validator.has_run_out_of_patience()
          ? fmt::format("Stopped early at step {}, after {} without a gain. ",
                        with_commas(run.simulation().steps_done()), counted(validator.plan().patience, "validation"))
          : "";
  tell_({Message::Kind::result, fmt::format("{}The run now has its best weights, those of step {}", why,
                                            with_commas(validator.result()->step))});
}

}  // namespace ganglion::live
