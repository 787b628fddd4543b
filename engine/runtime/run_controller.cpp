#include "engine/runtime/run_controller.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "engine/model/upstream.hpp"
#include "engine/model/written_files.hpp"
#include "engine/runtime/checkpoints/lasting_outputs.hpp"
#include "engine/runtime/checkpoints/shareable_project.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;

constexpr const char* remedy_for_data = "Give it the same ones, as 'columns' and 'classes' can, or train anew";

std::optional<std::int64_t> number_at(const Project& project, const char* key) {
  const yaml::Value* written = project.tree().find(key);
  return written != nullptr ? parse_integer(written->text) : std::nullopt;
}

Project saved_project(const Checkpoint& run) { return Project::from_text(run.record().project, run.path()); }

std::string remedy_for_rate(const Node& network) {
  return fmt::format("raise {}, or give the network a 'final_rate' or 'learn: false'",
                     network.properties.has("decay_steps") ? "its 'decay_steps'" : "the project's 'steps'");
}

RunController::Options with_outputs(RunController::Options options, const std::vector<std::string>& outputs) {
  SimulationOptions& simulation = options.simulation;
  if (!simulation.observe_outputs)
    simulation.observed.insert(simulation.observed.end(), outputs.begin(), outputs.end());
  return options;
}

// Format 1 has no filter of its rows. They are those at hand if neither they nor their split have changed, and they
// are unknown if the same file now gives others.
std::vector<TrainedRows> rows_of_format_1(const Setup& trained, const Setup& now, const Model& model) {
  std::vector<TrainedRows> rows;
  Settings before = settings_of(trained.project);
  Settings after = settings_of(now.project);
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    const std::optional<DataSource>& source = model.nodes[id].source;
    const std::string& address = model.graph.nodes[id].address;
    if (!source || !source->row_hashes || !source->recipe || !trained.recipes.contains(address)) continue;
    const auto is_same = [&](const char* property) { return before[address + property] == after[address + property]; };
    const bool has_same_rows = trained.recipes.at(address).checksum == source->recipe->checksum;
    if (has_same_rows && std::ranges::all_of(std::array{".held_out", ".shuffle", ".window", ".stride"}, is_same)) {
      rows.push_back(TrainedRows::of(*source->row_hashes()));
    } else if (has_same_rows || (!before[address + ".file"].empty() && is_same(".file") &&
                                 difference_between(trained.recipes.at(address), *source->recipe).empty())) {
      rows.emplace_back();
    }
  }
  return rows;
}

}  // namespace

Settings settings_to_resume(const Checkpoint& run, const Project& project) {
  Settings settings;
  if (number_at(project, "seed").value_or(0) != run.record().seed) settings["seed"] = std::to_string(run.record().seed);
  const std::int64_t end = run.record().is_lengthened ? number_at(saved_project(run), "steps").value_or(0) : 0;
  if (end > number_at(project, "steps").value_or(0)) settings["steps"] = std::to_string(end);
  return settings;
}

bool needs_longer_schedule(const Model& model, std::int64_t last_step) {
  if (!model.graph.steps || last_step <= *model.graph.steps) return false;
  bool follows_steps = false;
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    const Training& unit = model.training[id];
    if (!unit.learns || !unit.rate_ends_after ||
        last_step / unit.window <= *unit.rate_ends_after / model.runs_of_a_step(id))
      continue;
    const Node& node = model.graph.nodes[id];
    if (node.properties.has("decay_steps")) {
      refuse("the rate of '{}' falls to 0 after {}, and the run has {}; {}", node.address,
             counted(*unit.rate_ends_after, "update"), counted(last_step, "step"), remedy_for_rate(node));
    }
    follows_steps = true;
  }
  return follows_steps;
}

RunController::RunController(Project project, const Registry& registry, Model model, Options options, Lineage lineage)
    : project_(std::move(project)),
      registry_(registry),
      lasting_outputs_(options.may_be_saved ? lasting_outputs(model) : std::vector<std::string>{}),
      options_(with_outputs(std::move(options), lasting_outputs_)),
      simulation_(std::move(model), options_.simulation),
      lineage_(std::move(lineage)),
      files_(options_.may_be_saved ? digests_of_read_files(simulation_.model()) : FileDigests{}) {
  simulation_.set_steps_done(lineage_.steps);
  note_group_files();
}

void RunController::warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    if (warned_.insert(warning).second) options_.warn(warning);
  }
}

const std::shared_ptr<const Setup>& RunController::setup() {
  if (setup_) return setup_;
  Setup own{shareable(project_, registry_), {}};
  const Model& model = simulation_.model();
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    const std::optional<DataSource>& source = model.nodes[id].source;
    if (source && source->recipe) own.recipes[model.graph.nodes[id].address] = *source->recipe;
  }
  return setup_ = std::make_shared<const Setup>(std::move(own));
}

// They may be edited while it runs.
void RunController::note_group_files() {
  if (simulation_.model().graph.files.size() > 1) setup();
}

// Format 1 holds the whole text, without its groups' files. They are taken to be those of this project.
std::shared_ptr<const Setup> RunController::setup_of(const Checkpoint& checkpoint) {
  const RunRecord& record = checkpoint.record();
  Project project = saved_project(checkpoint);
  if (record.format == 1) project = shareable(Project::from_text(record.project, project_.path()), registry_);
  return std::make_shared<const Setup>(Setup{std::move(project), record.recipes});
}

// The nodes whose weights a step changes, and the losses that they learn from.
const std::vector<NodeId>& RunController::learners() {
  if (learners_) return *learners_;
  const Model& model = simulation_.model();
  std::set<NodeId> nodes;
  for (const Command& command : simulation_.program()) {
    for (const Operand& operand : command.operands) {
      const Block& block = model.blocks[operand.block];
      if (operand.writes() && block.role == Role::weight) nodes.insert(model.owner_of(block.address));
    }
  }
  for (NodeId id = 1; id < std::ssize(model.nodes) && !nodes.empty(); ++id) {
    if (model.nodes[id].measures.objective && model.training[model.graph.nodes[id].unit].learns) nodes.insert(id);
  }
  return learners_.emplace(nodes.begin(), nodes.end());
}

// Populations, ranks and the debugger take their steps themselves, so the count tells of training.
void RunController::note_steps() {
  if (std::exchange(lineage_.steps, simulation_.steps_done()) == simulation_.steps_done()) return;
  const Model& model = simulation_.model();
  std::vector<NodeId> nodes = learners();
  std::erase_if(nodes, [&](NodeId id) {
    const std::string rate = model.graph.nodes[model.graph.nodes[id].unit].address + ".base_rate";
    return model.block_ids.contains(rate) && simulation_.read(rate).values<float>()[0] == 0;
  });
  if (!nodes.empty()) lineage_.provenance.note_training(model, nodes, setup());
}

RunController::Lineage RunController::lineage() {
  note_steps();
  return lineage_;
}

void RunController::note_loaded(const Checkpoint& checkpoint, std::vector<std::string> weights) {
  Provenance& provenance = lineage_.provenance;
  const Model& model = simulation_.model();
  if (!checkpoint.is_ours()) return provenance.note_load(model, weights, nullptr);
  const RunRecord& record = checkpoint.record();
  const std::set<std::string> untrained(record.untrained.begin(), record.untrained.end());
  std::erase_if(weights, [&](const std::string& address) { return untrained.contains(address); });
  const std::shared_ptr<const Setup> trained = setup_of(checkpoint);
  provenance.note_load(model, weights, trained, record.doubts);
  provenance.forget(model, record.untrained);
  provenance.note_rows(record.format == 1 && record.steps > 0 ? rows_of_format_1(*trained, *setup(), model)
                                                              : record.trained_rows);
}

void RunController::load_quietly(const Checkpoint& weights) {
  note_steps();
  try {
    note_loaded(weights, weights.load_into(simulation_));
  } catch (const InputError& error) {
    // A new category, say, shows only as a shape that does not fit.
    for (const auto& [dataset, now] : setup()->recipes) {
      const std::string change = difference_between(weights.recipe_of(dataset).value_or(now), now);
      if (!change.empty()) refuse("{}, since '{}' had {}. {}", error.what(), dataset, change, remedy_for_data);
    }
    throw;
  }
  lineage_.own_files.clear();
}

void RunController::load(const Checkpoint& weights) {
  load_quietly(weights);
  warn_of_weights(weights);
}

void RunController::start_weights(const std::optional<Checkpoint>& more) {
  const std::optional<Checkpoint> own = project_weights(project_, simulation_.model());
  if (own) load_quietly(*own);
  if (more) load_quietly(*more);
  if (own || more) warn_of_weights(more ? *more : *own);
}

void RunController::warn_of_weights(const Checkpoint& weights) {
  const std::string file = weights.path().string();
  for (const auto& [node, change] : lineage_.provenance.changes(*setup(), registry_)) warn({file + ": " + change});
  const std::vector<std::string> untrained = lineage_.provenance.untrained_weights(simulation_.model());
  if (!untrained.empty())
    warn({fmt::format("{}: it has no trained values for these weights, which start anew: {}", file,
                      fmt::join(untrained, ", "))});
}

void RunController::resume(const Checkpoint& run) {
  const RunRecord& record = run.record();
  const Model& model = simulation_.model();
  if (record.seed != model.graph.seed)
    refuse("{}: the run was saved with the seed {}, not {}", run.path().string(), record.seed, model.graph.seed);
  std::vector<std::string> changes = differences(settings_of(setup_of(run)->project), settings_of(setup()->project));
  for (const auto& [dataset, now] : setup()->recipes) {
    const auto before = record.recipes.find(dataset);
    if (before == record.recipes.end()) continue;
    if (const std::string change = difference_between(before->second, now); !change.empty())
      refuse("{}: when its weights were trained, '{}' had {}. {}", run.path().string(), dataset, change,
             remedy_for_data);
    if (before->second.checksum != now.checksum)
      changes.push_back(fmt::format("the rows of '{}' have changed since the run was saved", dataset));
  }
  std::ranges::move(check_read_files(model, record.files), std::back_inserter(changes));
  restored_.emplace(record.steps, run.restore(simulation_));
  lineage_.steps = record.steps;
  lineage_.own_files = {{fs::weakly_canonical(fs::absolute(run.path())), run.version()}};
  lineage_.is_lengthened = lineage_.is_lengthened || record.is_lengthened;
  note_loaded(run, {record.weights.begin(), record.weights.end()});
  warn(changes);
}

std::unique_ptr<RunController> RunController::resumed(const Checkpoint& run) {
  Project project = project_;
  for (const auto& [key, value] : settings_to_resume(run, project)) project.set(key, value);
  Diagnostics diagnostics(project.path().string());
  Model model = build_model(project, registry_, diagnostics);
  if (diagnostics.has_errors()) refuse("{}", trimmed(diagnostics.text()));
  auto next = std::make_unique<RunController>(std::move(project), registry_, std::move(model), options_, Lineage{});
  next->resume(run);
  return next;
}

void RunController::take_live_properties(Project project, const Model& before, const Model& now) {
  if (&before != &now) {
    note_steps();
    simulation_.take_constants(before, now);
  }
  project_ = std::move(project);
  setup_.reset();
  note_group_files();
}

std::int64_t RunController::steps_allowed(std::int64_t steps) {
  const Model& model = simulation_.model();
  const std::int64_t planned = model.graph.steps.value_or(0) - simulation_.steps_done();
  if (!model.graph.steps || steps <= planned) return steps;
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    const Training& unit = model.training[id];
    if (!unit.learns || !unit.rate_ends_after) continue;
    const Node& node = model.graph.nodes[id];
    const std::int64_t left =
        *unit.rate_ends_after - simulation_.read(node.address + ".updates").values<std::int64_t>()[0];
    if (left <= 0 && planned <= 0) {
      throw Halt(fmt::format("the rate of '{}' has fallen to 0, so it would learn nothing after step {}; {}",
                             node.address, with_commas(simulation_.steps_done()), remedy_for_rate(node)));
    }
    steps = std::min(steps,
                     std::max({planned, std::int64_t{1}, ((left - 1) * unit.window + 1) / model.runs_of_a_step(id)}));
  }
  return steps;
}

void RunController::run(std::int64_t steps, const OnTrace& on_trace) {
  for (std::int64_t count = 0; steps > 0; steps -= count) simulation_.run(count = steps_allowed(steps), on_trace);
}

std::int64_t RunController::launch(std::int64_t steps, const OnTrace& on_trace) {
  simulation_.prepare();
  const Clock::time_point start = Clock::now();
  steps = std::min(steps, pace_.launch_size());
  // One at a time where a caller's function may throw, so that the count of steps stays true.
  const std::int64_t each = simulation_.plan().round_trips.empty() ? steps : 1;
  for (std::int64_t done = 0; done < steps; done += each) run(each, on_trace);
  pace_.note_launch(steps, start, usual_launch);
  return steps;
}

void RunController::require_finite_weights() {
  if (!simulation_.check_weights())
    throw Diverged(
        "the weights hold values that are not finite; go back to a checkpoint, or start anew with a lower rate");
}

void RunController::check_weights_if_cheap() {
  constexpr int run_time_per_check_time = 20;
  const Clock::time_point start = Clock::now();
  if (start < next_weight_check_) return;
  require_finite_weights();
  next_weight_check_ = start + run_time_per_check_time * (Clock::now() - start);
}

void RunController::require_computed(const std::string& address) const {
  const Model& model = simulation_.model();
  if (restored_ && restored_->first == simulation_.steps_done() && !restored_->second.contains(address) &&
      model.blocks[model.block_at(address)].role == Role::output)
    refuse("a checkpoint does not hold '{}', since each step computes it anew; run a step first", address);
}

Array RunController::read(const std::string& address) {
  require_computed(address);
  Array values = simulation_.read(address);
  // It throws only the first time, so that what went wrong can still be looked at.
  if (!is_finite(values)) simulation_.check_weights();
  return values;
}

void RunController::write(const std::string& address, const Array& values) {
  const Model& model = simulation_.model();
  simulation_.write(address, values);
  if (model.blocks[model.block_at(address)].role != Role::weight) return;
  note_steps();
  lineage_.provenance.note_weights(model, {address}, nullptr);
}

void RunController::note_first_values(const std::vector<std::string>& weights) {
  lineage_.provenance.forget(simulation_.model(), weights);
}

void RunController::require_trained(const std::set<NodeId>& nodes, const std::string& purpose) {
  require_finite_weights();
  note_steps();
  const Model& model = simulation_.model();
  std::vector<std::string> untrained = lineage_.provenance.untrained_weights(model);
  std::erase_if(untrained, [&](const std::string& address) { return !nodes.contains(model.owner_of(address)); });
  if (!untrained.empty()) {
    refuse("cannot {}: these weights are untrained: {}. Train them first, or load trained ones, as with --load",
           purpose, list_text(untrained));
  }
  for (const auto& [address, change] : lineage_.provenance.of_nodes(model, nodes).changes(*setup(), registry_)) {
    const auto node = model.graph.by_address.find(address);
    if (node != model.graph.by_address.end() && nodes.contains(node->second))
      refuse("cannot {}: {}. Change that back, or train them on first", purpose, change);
  }
}

DataRecipe RunController::trained_recipe(const std::string& dataset) {
  note_steps();
  return lineage_.provenance.recipe_of(dataset).value_or(setup()->recipes.at(dataset));
}

void RunController::check_evaluation(bool trains_first) {
  note_steps();
  const Model& model = simulation_.model();
  const std::vector<std::string> warnings = check_test_data(model);
  std::vector<NodeId> measured;
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    if (!model.nodes[id].measures.metrics.empty()) measured.push_back(id);
  }
  // A model that has only its first values is a baseline, which nobody takes for a trained one.
  if (lineage_.provenance.has_a_past() && !(trains_first && learns()))
    require_trained(upstream_of(model.graph, measured), "evaluate");
  lineage_.provenance.require_new_test_rows(model);
  warn(warnings);
}

std::vector<Score> RunController::evaluate() {
  require_finite_weights();
  check_evaluation(false);
  return simulation_.evaluate();
}

OutputFile RunController::claim(const fs::path& path, FileKind kind, const std::string& header) const {
  const Model& model = simulation_.model();
  if (!path.empty() && is_same_file(path, project_.path()))
    refuse("writing {} would replace the project", path.string());
  if (const std::optional<NodeId> user = path.empty() ? std::nullopt : find_file_user(model, path))
    refuse("writing {} would replace a file of '{}'", path.string(), model.graph.nodes[*user].address);
  return {path, kind, header};
}

void RunController::prepare_to_save() {
  for (const BuiltNode& node : simulation_.model().nodes) {
    if (node.source && node.source->row_hashes && learns()) node.source->row_hashes();
  }
}

void RunController::save(const OutputFile& file, int older_versions) {
  require_finite_weights();
  note_steps();
  const Provenance& provenance = lineage_.provenance;
  RunRecord record{.is_lengthened = lineage_.is_lengthened,
                   .outputs = {lasting_outputs_.begin(), lasting_outputs_.end()},
                   .project = setup()->project.source(),
                   .recipes = setup()->recipes,
                   .files = files_,
                   .trained_rows = provenance.rows(),
                   .doubts = provenance.changes(*setup(), registry_)};
  if (provenance.has_a_past()) record.untrained = provenance.untrained_weights(simulation_.model());
  // Weights that no step has touched still belong to the graph and the data that trained them.
  if (const auto trained = provenance.only_setup(); trained && trained != setup()) {
    if (!record.doubts.empty()) record.project = trained->project.source();
    for (const auto& [dataset, recipe] : trained->recipes) record.recipes[dataset] = recipe;
    if (!record.doubts.empty()) record.doubts = provenance.changes(*trained, registry_);
  }
  const TensorFile tensors = checkpoint_of(simulation_, std::move(record));
  const fs::path place = fs::weakly_canonical(fs::absolute(file.path()));
  FileVersion& own = lineage_.own_files[place];
  // The older versions beside another run's checkpoint are that run's too.
  for (int version = 1; version <= older_versions && (own == FileVersion{} || own != FileVersion::of(place));
       ++version) {
    const fs::path older = older_version(place, version);
    if (fs::exists(older)) warn(OutputFile(older, FileKind::checkpoint).replace([&] { fs::remove(older); }));
  }
  warn(file.replace([&] { write_safetensors(file.path(), tensors, older_versions); }, own));
  own = FileVersion::of(file.path());
}

}  // namespace ganglion
