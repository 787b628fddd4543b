#include "live/workbench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "live/evaluation_text.hpp"

namespace ganglion::live {
namespace {

using enum Message::Kind;

bool have_the_same_blocks(const Model& a, const Model& b) {
  return std::ranges::equal(a.blocks, b.blocks, [](const Block& first, const Block& second) {
    const auto rows_of = [](const Block& block) {
      return block.table ? block.table->bytes : std::span<const std::byte>();
    };
    const bool has_same_rows =
        rows_of(first).data() == rows_of(second).data() || as_text(rows_of(first)) == as_text(rows_of(second));
    return has_same_rows && first.address == second.address && first.shape == second.shape && first.type == second.type;
  });
}

std::string text_at(const editing::Revision& revision, const std::string& key) {
  const yaml::Value* value = revision.project.tree().find(key);
  return value != nullptr ? value->text : "";
}

std::string weights_file(const Model& model) {
  const Properties& properties = model.graph.nodes[root_node].properties;
  return properties.has("weights") ? properties.text("weights") : "";
}

std::vector<std::string> changed_meanings(const Model& before, const Model& now) {
  std::vector<std::string> changed;
  for (const Block& block : now.blocks) {
    const Block* old = block.gives_meaning ? before.find_block(block.address) : nullptr;
    if (old != nullptr && old->gives_meaning && *old->initial() != *block.initial()) changed.push_back(block.address);
  }
  return changed;
}

void keep_the_end(std::string& text) {
  constexpr std::size_t most_bytes = 1U << 15U;
  if (text.size() <= most_bytes) return;
  const auto starts_character = [](unsigned char byte) { return (byte & 0xC0U) != 0x80; };
  text.erase(text.begin(), std::find_if(text.end() - most_bytes, text.end(), starts_character));
}

}  // namespace

void Workbench::revise(std::shared_ptr<const editing::Revision> revision, const editing::Moves& moves) {
  if (!moves.empty()) moves_since_wanted_.push_back(moves);
  if (revision->has_errors()) return;
  follow_project_file(*revision);
  // An edit of the seed or the steps overrides the resumed run's.
  std::erase_if(resumed_settings_, [&](const auto& setting) {
    return text_at(*revision, setting.first) != text_at(*edited_, setting.first);
  });
  edited_ = std::move(revision);
  wanted_ = as_resumed(edited_);
  std::ranges::move(std::exchange(moves_since_wanted_, {}), std::back_inserter(moves_to_wanted_));
}

std::shared_ptr<const editing::Revision> Workbench::as_resumed(
    std::shared_ptr<const editing::Revision> revision) const {
  if (resumed_settings_.empty()) return revision;
  Project project = revision->project;
  for (const auto& [key, value] : resumed_settings_) project.set(key, value);
  return editing::make_revision(std::move(project), *revision->registry, wanted_.get());
}

void Workbench::set_device(std::optional<DeviceKind> device) {
  try {
    if (simulation_ && device == DeviceKind::cuda && !is_on_gpu()) open_cuda();
  } catch (const InputError& missing) {
    return tell_({error, fmt::format("The run stays on the CPU. {}", missing.what())});
  }
  needs_rebuild_ = needs_rebuild_ || device != device_;
  device_ = device;
}

void Workbench::reset() {
  leave_the_past(true);
  if (has_a_past_) before_replacing_values("the reset");
  ring_.drop_unmarked_after(0);
  start_over();
}

void Workbench::start_over() {
  adopt(nullptr);
  built_.reset();
  inheritance_ = {};
  lineage_ = {};
  resumed_settings_.clear();
  wanted_ = edited_;
  has_a_past_ = false;
  unsaved_training_ = {};
  counted_until_.reset();
  forget_histories();
  printed_.clear();
  place_ = {.before_change = place_.before_change};
  autosave_.start_new_run();
}

void Workbench::close() {
  save_training();
  start_over();
  ring_.clear();
  earlier_runs_.clear();
  version_.reset();
  autosave_.set_project({});
  controls_ = {};
  told_device_.clear();
  edited_.reset();
  wanted_.reset();
  moves_to_wanted_.clear();
  moves_since_wanted_.clear();
}

bool Workbench::can_keep_plan() const {
  return !needs_rebuild_ && simulation_ && moves_to_wanted_.empty() && built_->structure == wanted_->structure &&
         have_the_same_blocks(*built_->model, *wanted_->model);
}

void Workbench::catch_up() {
  if (!wanted_) return;
  if (needs_rebuild_ || built_ != wanted_) {
    const bool keeps_its_plan = can_keep_plan();
    // First, since it may throw, and the edit must then still be due.
    if (!keeps_its_plan && is_within_step()) debugger_->finish_step();
    note_edit(keeps_its_plan);
    const std::shared_ptr<const editing::Revision> before = std::exchange(built_, wanted_);
    needs_rebuild_ = false;
    if (!keeps_its_plan) {
      rebuild(before.get());
    } else {
      run_->take_live_properties(built_->project, *before->model, *built_->model);
    }
  }
  // Within a step nothing is fused, so every block can be read as it is.
  if (!simulation_ || is_within_step()) return;
  controls_.write_to(*simulation_);
  std::vector<std::string> observed = blocks_to_observe(watch_, *built_->model);
  const Tracking before = std::exchange(tracking_, tracking_for(watch_, simulation_->model()));
  std::erase_if(spikes_, [&](const auto& each) { return !watch_.spikes.contains(each.first); });
  if (observed == observed_ && tracking_.blocks == before.blocks) return;
  observed_ = std::move(observed);
  debugger_.reset();
  simulation_->observe(observed_, tracking_.blocks);
  start_debugger();
}

// Of the built revision. The run before it goes first, to make room.
std::unique_ptr<RunController> Workbench::make_run() {
  const TableCopies copies = is_on_gpu() && device_ != DeviceKind::cpu
                                 ? simulation_->memory().table_copies_for(built_->model->blocks)
                                 : TableCopies{};
  adopt(nullptr);
  const auto print = [this](std::string_view text) {
    printed_ += text;
    keep_the_end(printed_);
  };
  const RunController::Options options{.simulation = {.backend = {.device = device_},
                                                      .print = print,
                                                      .stops_at_nan = true,
                                                      .forgets_failures = true,
                                                      .table_copies = copies},
                                       .warn = [this](const std::string& text) {
                                         tell_({warning, text});
                                       }};
  auto run = std::make_unique<RunController>(built_->project, *built_->registry, *built_->model, options, lineage_);
  const std::string device = describe(run->simulation().backend());
  if (std::exchange(told_device_, device) != device) tell_({note, device});
  return run;
}

// If a step of this fails, the inheritance keeps the weights for the next try.
void Workbench::rebuild(const editing::Revision* before) {
  if (simulation_ && has_a_past_) {
    inheritance_.take_from(*simulation_);
    lineage_ = run_->lineage();
  }
  Validating::Progress progress = validating_.progress(run_.get());
  // Scores of another graph or other rows cannot be held against the next ones.
  if (progress.choice &&
      (before->structure != built_->structure || !have_the_same_blocks(*before->model, *built_->model))) {
    progress.choice.reset();
    tell_({note, "The choice of the best weights starts anew"});
  }
  for (const editing::Moves& moves : std::exchange(moves_to_wanted_, {})) {
    inheritance_.follow(moves);
    controls_.follow(moves);
    lineage_.provenance.rename([&](const std::string& address) { return editing::moved(address, moves); });
    follow_moves(histories_, moves);
    follow_moves(spikes_, moves);
    earlier_runs_.follow(moves);
    progress.curves = after_moves(progress.curves, moves);
  }
  validating_.go_on_from({.curves = progress.curves}, nullptr);
  std::unique_ptr<RunController> run = make_run();
  start_weights(*run, before);
  adopt(std::move(run));
  validating_.go_on_from(std::move(progress), run_.get());
}

void Workbench::start_weights(RunController& run, const editing::Revision* before) {
  const Model& model = *built_->model;
  const Losses losses = inheritance_.give_to(run.simulation());
  run.note_first_values(losses.fresh_weights);
  const bool goes_on = has_a_past_ && before != nullptr;
  if (!weights_file(model).empty() && (!goes_on || weights_file(model) != weights_file(*before->model))) {
    run.start_weights();
    if (goes_on) tell_({note, "Loaded the weights of " + weights_file(model)});
    return;
  }
  const auto list = [&](const char* heading, const std::vector<std::string>& addresses) {
    if (!addresses.empty()) tell_({note, fmt::format("{}: {}", heading, fmt::join(addresses, ", "))});
  };
  list("These weights start anew", losses.fresh_weights);
  list("This state starts anew", losses.fresh_state);
  list("These weights are set aside until an edit brings them back", losses.spared_weights);
  if (!goes_on) return;
  for (const std::string& address : changed_meanings(*before->model, model))
    tell_({warning, fmt::format("The weights were trained with another '{}'. Reset to start anew.", address),
           editing::node_of(address)});
}

void Workbench::adopt(std::unique_ptr<RunController> run) {
  debugger_.reset();
  outline_.reset();
  profile_.reset();
  controls_.note_new_simulation();
  evaluation_.reset();
  observed_.clear();
  tracking_ = {};
  run_ = std::move(run);
  simulation_ = run_ ? &run_->simulation() : nullptr;
  if (run_) start_debugger();
}

void Workbench::start_debugger() {
  debugger_.emplace(*simulation_, [this](const Trace& trace) { record(trace); });
  outline_ = std::make_shared<const Outline>(outline_of(*simulation_, debugger_->program()));
}

void Workbench::record(const Trace& trace) {
  tracking_.record(trace, 0, watch_, simulation_->model(), histories_, spikes_);
}

// They stay on the plots as an earlier run.
void Workbench::forget_histories() {
  if (const auto version = std::exchange(last_run_version_, nullptr))
    earlier_runs_.add(curves(), settings_between(*first_run_version_, *version));
  validating_.go_on_from({}, nullptr);
  unknown_blocks_.clear();
  histories_.clear();
  spikes_.clear();
}

Simulation& Workbench::between_steps() {
  if (is_within_step()) debugger_->finish_step();
  if (!wanted_) refuse("the project has errors, so there is nothing to run");
  if (!simulation_) needs_rebuild_ = true;
  catch_up();
  return *simulation_;
}

void Workbench::prepare() { between_steps().prepare(); }

void Workbench::run(std::int64_t steps) {
  if (is_within_step()) --steps;
  if (!simulation_ || is_within_step()) between_steps();
  for (bool goes_on = steps > 0; goes_on; goes_on = steps > 0 && !has_ended()) {
    before_steps();
    const std::int64_t count = steps_until_validation(*run_, steps);
    const Clock::time_point start = Clock::now();
    run_->run(count, [this](const Trace& trace) { record(trace); });
    after_steps(Clock::now() - start);
    steps -= count;
  }
  controls_.write_to(*simulation_);
}

void Workbench::check_weights() {
  if (simulation_ && !is_within_step()) simulation_->check_weights();
}

std::optional<Stop> Workbench::run_task(const Breaks& breaks) {
  if (!is_within_step()) {
    between_steps();
    before_steps();
  }
  const Clock::time_point start = Clock::now();
  std::optional<Stop> stop = debugger_->advance(breaks);
  if (!is_within_step() && !stop) after_steps(Clock::now() - start);
  return stop;
}

void Workbench::evaluate() {
  Simulation& simulation = between_steps();
  evaluation_ = std::make_shared<const Evaluation>(
      Evaluation{simulation.steps_done(), run_->evaluate(), run_->lineage().provenance.has_a_past()});
  tell_({note, evaluation_text(*evaluation_)});
}

void Workbench::profile() { profile_ = std::make_shared<const Profile>(profile_tasks(between_steps())); }

void Workbench::save(const order::SaveCheckpoint& wanted) {
  const std::filesystem::path& path = wanted.file.path;
  Simulation& simulation = between_steps();
  run_->save(run_->claim(path, FileKind::checkpoint));
  if (wanted.is_temporary) return;
  unsaved_training_ = {};
  tell_({result, fmt::format("Saved step {} to {}", with_commas(simulation.steps_done()), path.string())});
}

void Workbench::load(const std::filesystem::path& path) {
  between_steps();
  const Checkpoint checkpoint(path);
  before_replacing_values("loading " + path.filename().string());
  run_->load(checkpoint);
  validating_.go_on_from({.curves = validating_.curves()}, run_.get());
  evaluation_.reset();
  has_a_past_ = true;
  tell_({result, "Loaded the weights of " + path.string()});
}

void Workbench::resume(const std::filesystem::path& path, const std::string& name) {
  between_steps();
  const Checkpoint checkpoint(path);
  std::unique_ptr<RunController> resumed = run_->resumed(checkpoint);
  before_replacing_values("resuming " + std::filesystem::path(name).filename().string());
  go_on_with(checkpoint, std::move(resumed));
  tell_({result, fmt::format("Resumed {} at step {}", name, with_commas(steps_done()))});
}

void Workbench::take_over(const order::TakeOver& other) {
  between_steps();
  const Checkpoint checkpoint(other.checkpoint.path);
  go_on_with(checkpoint, run_->resumed(checkpoint));
  histories_ = other.curves.histories;
  Validating::Progress progress = validating_.progress(run_.get());
  progress.curves = other.curves.validations;
  validating_.go_on_from(std::move(progress), run_.get());
  unsaved_training_ =
      std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(other.unsaved_training));
  autosave_.note_training(unsaved_training_);
  place_.has_moved = true;
}

void Workbench::go_on_with(const Checkpoint& checkpoint, std::unique_ptr<RunController> resumed) {
  adopt(std::move(resumed));
  for (const auto& [key, value] : settings_to_resume(checkpoint, built_->project)) {
    resumed_settings_[key] = value;
    tell_({note, fmt::format("The run goes on with its own '{}' of {}, until a reset", key, value)});
  }
  built_ = wanted_ = as_resumed(edited_);
  has_a_past_ = true;
  unsaved_training_ = {};
  forget_histories();
  validating_.follow(*run_, built_);
}

void Workbench::fill(Snapshot& snapshot) {
  snapshot.unsaved_training = std::chrono::duration<double>(unsaved_training_).count();
  snapshot.chosen_device = device_;
  snapshot.steps = steps_done();
  fill_in_the_past(snapshot);
  if (!simulation_) return;
  snapshot.printed = printed_;
  snapshot.outline = outline_;
  snapshot.profile = profile_;
  snapshot.evaluation = evaluation_;
  if (is_within_step()) {
    snapshot.next_task = id_of(debugger_->next_task());
    snapshot.next_task_name = debugger_->next_task()->task;
  }
  const auto has_values = [&](const Block& block) { return !unknown_blocks_.contains(block.address); };
  show_watched(*simulation_, watch_, histories_, spikes_, has_values, snapshot);
}

}  // namespace ganglion::live
