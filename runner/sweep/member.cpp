#include "runner/sweep/member.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "engine/runtime/task_metrics.hpp"
#include "runner/interrupt.hpp"
#include "runner/loading.hpp"
#include "runner/output/messages.hpp"

namespace ganglion::runner {

void SweepMember::attempt(const std::function<void()>& action) {
  const std::string before = outcome_.failure;
  try {
    action();
  } catch (const std::runtime_error& error) {
    outcome_.failure = error.what();
    has_diverged_ = has_diverged_ || dynamic_cast<const Diverged*>(&error) != nullptr;
  } catch (const std::bad_alloc&) {
    outcome_.failure = "there is not enough memory";
  }
  if (has_started() && outcome_.failure != before)
    tell_aloud(printable(terms_.design.name_of(outcome_.member) + ": " + outcome_.failure) + "\n");
}

RunOptions SweepMember::options_for(bool goes_on) const {
  RunOptions options = terms_.options;
  options.plot.reset();
  for (std::optional<std::string>* file : {&options.save, &options.log, &options.resume}) {
    if (*file) *file = numbered_file(**file, outcome_.member);
  }
  if (!terms_.folder) return options;
  if (outcome_.is_final) options.printed.clear();  // it is opened again only to be tested
  options.save = terms_.folder->checkpoint_of(outcome_.member).string();
  options.keep = options.keep.value_or("1");
  if (goes_on) {
    options.load.reset();
    options.resume = options.save;
    options.steps =
        std::to_string(std::max<std::int64_t>(0, outcome_.curve.last_step - Checkpoint(*options.save).record().steps));
  }
  return options;
}

std::unique_ptr<SingleRun> SweepMember::open_run(const BackendRequest& backend,
                                                 const std::function<void(const Model&)>& vet, bool goes_on) {
  auto run =
      std::make_unique<SingleRun>(terms_.design.project_of(outcome_.member, terms_.project), options_for(goes_on));
  Diagnostics diagnostics(run->project().path().string());
  Model model = build_model(run->project(), registry(), diagnostics);
  outcome_.seed = model.graph.seed;
  for (const Diagnostic& problem : diagnostics.all()) {
    if (problem.severity == Severity::error)
      refuse("{}{}", problem.node.empty() ? "" : problem.node + ": ", problem.cause);
  }
  // A warning would be the same for all.
  if (outcome_.member == 0) tell("{}", diagnostics.text());
  vet(model);
  run->start(run->lengthened(std::move(model)), backend, false, terms_.curve);
  if (terms_.options.validates_at_end) {
    const std::vector<std::string>& scores = run->controller().validator()->addresses();
    if (std::ranges::count(scores, terms_.metric) == 0)
      refuse("validation has no score '{}'.{}", terms_.metric, suggest(terms_.metric, scores));
  }
  return run;
}

void SweepMember::start(const BackendRequest& backend, const std::function<void(const Model&)>& vet) {
  attempt([&] {
    const std::optional<Outcome> kept = terms_.folder ? terms_.folder->outcome_of(outcome_.member) : std::nullopt;
    if (kept && kept->is_final) {
      outcome_ = *kept;
      return;
    }
    const bool goes_on = kept && std::filesystem::exists(terms_.folder->checkpoint_of(outcome_.member));
    if (goes_on) outcome_.curve = kept->curve;
    std::unique_ptr<SingleRun> run = open_run(backend, vet, goes_on);
    run->claim_files();
    metric_place_ = std::ranges::find(run->tracked(), terms_.curve) - run->tracked().begin();
    const std::int64_t done = run->simulation().steps_done();
    if (!goes_on) outcome_.curve = {done, done + run->steps(), done, {}, {}};
    run_ = std::move(run);
  });
}

void SweepMember::open_log() {
  if (is_running()) attempt([&] { run_->open_log(); });
}

void SweepMember::note(const Trace& trace) {
  run_->log(trace);
  if (!terms_.metric.empty()) outcome_.curve.add(trace.first_step, trace.blocks[metric_place_]);
}

void SweepMember::validate_if_due() {
  if (is_running() && run_->is_validation_due()) attempt([&] { run_->validate(); });
}

// The curve comes first, since one that is ahead of its checkpoint does no harm.
void SweepMember::save(bool only_if_due) {
  if (only_if_due && !run_->is_save_due()) return;
  attempt([&] {
    if (terms_.folder) terms_.folder->keep(outcome_);
    run_->write_checkpoint();
  });
}

// The table has room for only some of the scores.
bool SweepMember::is_shown(const Score& score) const {
  return score.address == terms_.metric || !is_task_metric(score.address);
}

void SweepMember::add_test_scores(const std::vector<Score>& scores) {
  for (const Score& score : scores) {
    if (is_shown(score)) outcome_.figures.emplace_back("test " + score.address, score.value);
  }
  outcome_.is_tested = !scores.empty();
}

void SweepMember::sum_up(const Report& report) {
  Report rest = report;
  rest.blocks.clear();
  rest.scores.clear();
  rest.validation.reset();
  outcome_.metric = outcome_.curve.recent_mean();
  for (const auto& [address, values] : report.blocks) {
    if (element_count(values.shape) == 1) {
      outcome_.figures.emplace_back("last " + address, to_float32(values).values<float>()[0]);
    } else {
      rest.blocks.emplace_back(address, values);
    }
  }
  outcome_.is_validated = terms_.options.validates_at_end;
  if (outcome_.is_validated) outcome_.metric.reset();
  for (const Score& score : report.validation ? report.validation->scores : std::vector<Score>{}) {
    if (score.address == terms_.metric) {
      outcome_.metric = score.value;
    } else if (is_shown(score)) {
      outcome_.figures.emplace_back("validation " + score.address, score.value);
    }
  }
  add_test_scores(report.scores);
  if (!outcome_.failure.empty() || !std::isfinite(outcome_.metric.value_or(0))) outcome_.metric.reset();
  outcome_.report_json = json_text(report);
  outcome_.blocks_text = plain_text(rest);
}

void SweepMember::finish(double microseconds_per_step) {
  if (!has_started()) return;
  outcome_.steps = run_->simulation().steps_done();
  if (!has_diverged_) attempt([&] { run_->end_validation(); });
  if (!has_diverged_) save(false);
  attempt([&] {
    sum_up(run_->report(microseconds_per_step, !has_diverged_ && !terms_.tests_only_the_winner));
    const bool has_ended = outcome_.steps >= outcome_.curve.last_step || run_->has_stopped_early();
    outcome_.is_final = has_diverged_ || (outcome_.failure.empty() && !is_interrupted() && has_ended);
    if (terms_.folder) terms_.folder->keep(outcome_);
  });
}

void SweepMember::test(const BackendRequest& backend) {
  if (outcome_.is_tested || !outcome_.failure.empty()) return;
  attempt([&] {
    if (!has_started()) {  // it ended in an earlier call
      run_ = open_run(
          backend, [](const Model& /*model*/) {}, true);
      run_->end_validation();
    }
    const std::vector<Score> scores = run_->controller().evaluate();
    add_test_scores(scores);
    outcome_.report_json = with_evaluation(outcome_.report_json, scores);
    if (terms_.folder) terms_.folder->keep(outcome_);
  });
}

}  // namespace ganglion::runner
