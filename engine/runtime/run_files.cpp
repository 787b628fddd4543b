// How a RunController loads, resumes and saves checkpoints, and claims the files that a run writes.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "engine/model/written_files.hpp"
#include "engine/runtime/checkpoints/shareable_project.hpp"
#include "engine/runtime/run_controller.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;

constexpr const char* remedy_for_data = "Give it the same ones, as 'columns' and 'classes' can, or train anew";

std::optional<std::int64_t> number_at(const Project& project, const char* key) {
  const yaml::Value* written = project.tree().find(key);
  return written != nullptr ? parse_integer(written->text) : std::nullopt;
}

Project saved_project(const Checkpoint& run) { return Project::from_text(run.record().project, run.path()); }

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

// Format 1 holds the whole text, without its groups' files. They are taken to be those of this project.
std::shared_ptr<const Setup> RunController::setup_of(const Checkpoint& checkpoint) {
  const RunRecord& record = checkpoint.record();
  Project project = saved_project(checkpoint);
  if (record.format == 1) project = shareable(Project::from_text(record.project, project_.path()), registry_);
  return std::make_shared<const Setup>(Setup{std::move(project), record.recipes});
}

void RunController::note_loaded(const Checkpoint& checkpoint, std::vector<std::string> weights,
                                const std::shared_ptr<const Setup>& trained) {
  Provenance& provenance = lineage_.provenance;
  const Model& model = simulation_.model();
  if (!trained) return provenance.note_load(model, weights, nullptr);
  const RunRecord& record = checkpoint.record();
  const std::set<std::string> untrained(record.untrained.begin(), record.untrained.end());
  std::erase_if(weights, [&](const std::string& address) { return untrained.contains(address); });
  provenance.note_load(model, weights, trained, record.doubts);
  provenance.forget(model, record.untrained);
  provenance.note_rows(record.format == 1 && record.steps > 0 ? rows_of_format_1(*trained, *setup(), model)
                                                              : record.trained_rows);
}

void RunController::load_quietly(const Checkpoint& weights) {
  note_steps();
  try {
    std::vector<std::string> loaded = weights.load_into(simulation_);
    note_loaded(weights, std::move(loaded), weights.is_ours() ? setup_of(weights) : nullptr);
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
  warn(weights.left_out(simulation_.model()));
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
  const std::shared_ptr<const Setup> trained = setup_of(run);
  std::vector<std::string> changes = differences(settings_of(trained->project), settings_of(setup()->project));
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
  if (!record.validation.empty()) {
    // A run that has ended holds its best weights in the place of the latest.
    const bool has_ended = keeps_latest_weights(record.validation);
    resumed_validation_ = SavedValidation{record.validation, run.other_weights(has_ended)};
    for (const auto& [address, values] : has_ended ? run.other_weights() : std::map<std::string, Array>{})
      simulation_.write(address, values);
  }
  lineage_.steps = record.steps;
  lineage_.own_files = {{fs::weakly_canonical(fs::absolute(run.path())), run.version()}};
  lineage_.is_lengthened = lineage_.is_lengthened || record.is_lengthened;
  note_loaded(run, {record.weights.begin(), record.weights.end()}, trained);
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
  SavedValidation validation = (validator_ ? validator_->saved() : std::nullopt).value_or(SavedValidation{});
  record.validation = std::move(validation.record);
  const TensorFile tensors = checkpoint_of(simulation_, std::move(record), std::move(validation.weights));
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
