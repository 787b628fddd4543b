// How a Workbench keeps its past, and goes back to it.
//
// The ring lists states in the order in which they were kept. Going back changes nothing in it. Going on from there
// drops the states that lay ahead, except for the marked ones and the newest, so that no slip of the hand loses a run.
#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "editing/relocate.hpp"
#include "live/workbench.hpp"

namespace ganglion::live {
namespace {

constexpr Clock::duration least_time_between_states = std::chrono::milliseconds(250);

}  // namespace

void Workbench::set_keeping(std::optional<std::int64_t> timeline_bytes, std::optional<double> autosave_seconds) {
  ring_.set_most_bytes(timeline_bytes);
  autosave_.set_interval(autosave_seconds);
  place_.is_too_large = false;
}

// Returns whether it did. Only the end of a timeline is kept although it has diverged, to be looked at.
bool Workbench::keep_state(bool even_if_diverged, std::int64_t spared) {
  // The ring then takes a hundredth of the time.
  constexpr int run_time_per_copy_time = 100;
  const Clock::time_point start = Clock::now();
  BlockCopies blocks(*simulation_, *built_->model, debugger_->program(), watch_.blocks);
  place_.is_too_large = !ring_.has_room_for(blocks.bytes());
  bool is_kept = false;
  if (!place_.is_too_large) {
    blocks.take(*simulation_);
    is_kept = even_if_diverged || blocks.has_finite_weights();
  }
  if (is_kept) {
    place_.origin = ring_.add({.blocks = std::move(blocks),
                               .lineage = run_->lineage(),
                               .version = version_,
                               .first_run_version = first_run_version_,
                               .last_run_version = last_run_version_,
                               .resumed_settings = resumed_settings_,
                               .has_a_past = has_a_past_,
                               .unsaved_training = unsaved_training_,
                               .curves = curves(),
                               .spikes = spikes_,
                               .printed = printed_,
                               .choice = validating_.progress(run_.get()).choice},
                              spared);
    place_.has_moved = place_.is_edited = false;
  }
  place_.next_state = start + std::max(least_time_between_states, run_time_per_copy_time * (Clock::now() - start));
  return is_kept;
}

std::shared_ptr<const Curves> Workbench::curves() const {
  return std::make_shared<const Curves>(Curves{histories_, validating_.curves()});
}

// If the present cannot be kept, as within a step, the last state before it stands in.
void Workbench::mark_state(const std::string& before) {
  const bool is_kept = (!place_.has_moved && !place_.is_edited) ||
                       (simulation_ && !is_within_step() && keep_state(false, place_.origin));
  KeptState* state = ring_.find(place_.origin);
  if (state == nullptr || (!is_kept && !state->before.empty())) return;
  state->before = before;
  place_.before_change = state->id;
}

// Before anything but an edit puts other values in the place of the run's.
void Workbench::before_replacing_values(const std::string& event) {
  save_training();
  leave_the_past(true);
  mark_state(event);
  autosave_.start_new_file();
  place_.has_moved = true;
  place_.last_good = 0;
  place_.next_state = {};
}

// Before the run takes the wanted revision.
void Workbench::note_edit(bool keeps_its_plan) {
  constexpr Clock::duration pause_within_a_drag = std::chrono::milliseconds(500);
  if (built_ && version_ && built_->model == wanted_->model) return;
  const std::shared_ptr<ProjectVersion> version = ProjectVersion::of(*edited_);
  const std::set<std::string> changed =
      differing_settings(version_ ? version_->settings : Settings{}, version->settings);
  if (version_ && changed.empty() && (keeps_its_plan || needs_rebuild_)) return;
  leave_the_past(true);
  if (simulation_ && has_a_past_) {
    const std::string event = changed.empty()
                                  ? "reading the files again"
                                  : fmt::format("the edit ({})", settings_label(version->settings, changed));
    // Each move of a slider is an edit, and only the state before the first is of use.
    const bool is_a_drag =
        keeps_its_plan && changed == place_.last_changed && Clock::now() < place_.last_edit + pause_within_a_drag;
    if (KeptState* marked = ring_.find(place_.before_change); is_a_drag && marked != nullptr) {
      marked->before = event;
    } else if (place_.has_moved || !place_.is_edited) {
      mark_state(event);
    }
    place_.last_changed = changed;
    place_.last_edit = Clock::now();
  }
  place_.is_edited = true;
  version_ = version;
  autosave_.start_new_file();
}

void Workbench::leave_the_past(bool takes_another_way) {
  const KeptState* shown = ring_.find(std::exchange(place_.shown, 0));
  if (shown == nullptr || shown == &ring_.states().back()) return;
  KeptState& newest = ring_.states().back();
  if (newest.before.empty() && newest.blocks.has_finite_weights())
    newest.before = "going back to step " + with_commas(shown->lineage.steps);
  if (newest.last_run_version && (takes_another_way || newest.last_run_version->settings != version_->settings))
    earlier_runs_.add(newest.curves, settings_between(*newest.first_run_version, *newest.last_run_version));
  ring_.drop_unmarked_after(shown->id);
}

void Workbench::before_steps() {
  validating_.before_steps(*run_, built_);
  leave_the_past(false);
  if (!place_.has_moved) place_.next_state = std::max(place_.next_state, Clock::now() + least_time_between_states);
  if (Clock::now() >= place_.next_state) keep_state(false, place_.origin);
  has_a_past_ = place_.has_moved = true;
  place_.last_good = 0;
  unknown_blocks_.clear();
  if (!last_run_version_) first_run_version_ = version_;
  last_run_version_ = version_;
}

void Workbench::note_going(bool is_going) {
  if (is_going != counted_until_.has_value()) counted_until_ = is_going ? std::optional(Clock::now()) : std::nullopt;
}

void Workbench::after_steps(Clock::duration spent) {
  const Clock::time_point now = Clock::now();
  const Clock::duration passed = counted_until_ ? now - std::exchange(*counted_until_, now) : spent;
  if (run_->learns()) {
    unsaved_training_ += passed;
    autosave_.note_training(passed);
  }
  validating_.after_steps(*run_, spent);
  if (validating_.is_at_the_end(*run_)) take_best_weights();
  if (!autosave_.is_due()) return;
  simulation_->check_weights();
  save_training();
}

void Workbench::take_best_weights() {
  between_steps();
  if (run_->validator() == nullptr || !run_->validator()->best())
    refuse("no validation has chosen any weights yet; name a score under Run > Validation, and train");
  if (validating_.has_ended()) return tell_({Message::Kind::result, "The run has its best weights already"});
  before_replacing_values("taking the best weights");
  validating_.take_best_weights(*run_);
}

// It never fails, since it comes before a reset or the end.
void Workbench::save_training() {
  if (!simulation_ || is_within_step() || !autosave_.is_behind()) return;
  try {
    autosave_.save(*run_, *version_->text);
  } catch (const Diverged&) {
    // The last good save stays.
  } catch (const std::exception& cause) {
    run_->warn({fmt::format("The training cannot be saved by itself: {}", cause.what())});
  }
}

void Workbench::resume_training(const std::string& name) {
  resume(autosave_.checkpoint_of(name), "the saved training");
}

void Workbench::note_divergence() {
  const KeptState* origin = ring_.find(place_.origin);
  place_.last_good = origin != nullptr && origin->blocks.has_finite_weights() ? origin->id : 0;
}

void Workbench::rewind(std::int64_t id, std::shared_ptr<const editing::Revision> revision) {
  if (ring_.find(id) == nullptr) refuse("that state is no longer kept");
  if (revision->has_errors()) refuse("cannot go back, since the project of that state now has errors");
  if (!ring_.find(id)->blocks.fits(*revision->model))
    refuse("cannot go back, since the project's files have changed, and its blocks with them");
  try {
    if (is_within_step()) debugger_->finish_step();
  } catch (const Halt& cause) {
    tell_({Message::Kind::note, cause.what()});
  }
  save_training();
  if (simulation_ && (place_.has_moved || place_.is_edited)) keep_state(true, id);
  restore(*ring_.find(id), std::move(revision));
}

void Workbench::restore(const KeptState& state, std::shared_ptr<const editing::Revision> revision) {
  resumed_settings_ = state.resumed_settings;
  edited_ = std::move(revision);
  wanted_ = as_resumed(edited_);
  moves_to_wanted_.clear();
  moves_since_wanted_.clear();
  inheritance_ = {};
  version_ = state.version;
  const bool keeps_its_plan = can_keep_plan();
  const std::shared_ptr<const editing::Revision> before = std::exchange(built_, wanted_);
  needs_rebuild_ = false;
  if (keeps_its_plan) {
    run_->take_live_properties(built_->project, *before->model, *built_->model);
  } else {
    lineage_ = {};
    has_a_past_ = false;
    adopt(make_run());
  }
  unknown_blocks_ = state.blocks.restore(*simulation_);
  run_->go_back(state.lineage);
  validating_.go_on_from({state.choice, state.curves->validations}, run_.get());
  first_run_version_ = state.first_run_version;
  last_run_version_ = state.last_run_version;
  has_a_past_ = state.has_a_past;
  unsaved_training_ = std::max(unsaved_training_, state.unsaved_training);
  histories_ = state.curves->histories;
  spikes_ = state.spikes;
  printed_ = state.printed;
  evaluation_.reset();
  autosave_.start_new_file();
  place_ = {.origin = state.id, .shown = state.id, .before_change = place_.before_change, .has_moved = false};
}

// After "Save as", the relative paths in the kept texts must start from the new folder too.
void Workbench::follow_project_file(const editing::Revision& revision) {
  const std::filesystem::path& path = revision.project.path();
  autosave_.set_project(path);
  if (!edited_ || edited_->project.path() == path) return;
  std::set<ProjectVersion*> versions{version_.get()};
  for (const KeptState& state : ring_.states()) versions.insert(state.version.get());
  versions.erase(nullptr);
  for (ProjectVersion* version : versions) {
    const Project before = Project::from_text(*version->text, edited_->project.path());
    version->text = std::make_shared<const std::string>(editing::relocated(before, *revision.registry, path).text());
  }
}

void Workbench::fill_in_the_past(Snapshot& snapshot) {
  Timeline& timeline = snapshot.timeline;
  for (const KeptState& state : ring_.states())
    timeline.moments.push_back({state.id, state.lineage.steps, state.before, state.version->text});
  const auto if_kept = [&](std::int64_t id) { return ring_.find(id) != nullptr ? id : 0; };
  timeline.bytes = static_cast<std::int64_t>(ring_.bytes());
  timeline.is_too_large = place_.is_too_large;
  timeline.shown = if_kept(place_.shown);
  timeline.before_change = if_kept(place_.before_change);
  timeline.last_good = if_kept(place_.last_good);
  if (timeline.shown != 0 && timeline.shown != ring_.states().back().id) timeline.ahead = ring_.states().back().curves;
  snapshot.earlier_runs = earlier_runs_.beside(version_);
  snapshot.saved_training = autosave_.saved();
  snapshot.validations = validating_.curves();
  if (!run_ || run_->validator() == nullptr || !run_->validator()->best()) return;
  const Validator& validator = *run_->validator();
  const Validation& best = validator.result() ? *validator.result() : *validator.best();
  for (const Score& score : best.scores) {
    if (score.address == validator.plan().best) snapshot.best = BestScore{score.address, {best.step, score.value}};
  }
}

}  // namespace ganglion::live
