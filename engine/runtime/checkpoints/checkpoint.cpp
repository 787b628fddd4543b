#include "engine/runtime/checkpoints/checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/project/data_paths.hpp"
#include "engine/runtime/checkpoints/checksums.hpp"

namespace ganglion {
namespace {

constexpr std::string_view other_prefix = "ganglion.other/";
constexpr const char* load_instead = "to take only its weights, load it instead of resuming";

template <class Action>
auto at_the_weights_line(const Project& project, const Graph& graph, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    const int line = graph.nodes[root_node].properties.line("weights");
    refuse("{}{}: {}", project.path().string(), line > 0 ? fmt::format(":{}", line) : "", error.what());
  }
}

// A window reads only the slots that it has filled since its last update. The others hold earlier batches.
void clear_spent_slots(Simulation& simulation, TensorFile& file) {
  const Model& model = simulation.model();
  for (const Training& unit : model.training) {
    if (!unit.gate || unit.gate->pasts.empty()) continue;
    const auto filled = file.tensors.at(model.blocks[unit.gate->filled.id()].address).values<std::int64_t>()[0];
    for (const auto& [block, past] : unit.gate->pasts) {
      std::vector<std::byte>& bytes = file.tensors.at(model.blocks[past].address).bytes;
      std::ranges::fill(
          std::span(bytes).subspan(std::max<std::int64_t>(filled, 0) % unit.window * (bytes.size() / unit.window)),
          std::byte{});
    }
  }
}

// Format 1 has another name for the inverse deviations of a batch norm, which a window keeps.
std::string address_in_format_1(const std::string& address) {
  constexpr std::string_view renamed = "inverse_deviation";
  return address.ends_with(renamed) ? address.substr(0, address.size() - renamed.size()) + "sharpness" : address;
}

bool loads_what_fits(const Model& model) {
  const Properties& settings = model.graph.nodes[root_node].properties;
  return settings.has("load") && settings.integer("load") == 1;
}

}  // namespace

Checkpoint::Checkpoint(const std::filesystem::path& path)
    : path_(path), version_(FileVersion::of(path)), file_(read_safetensors(path)) {
  try {
    require_known_format(file_.metadata);
    verify_checksums(file_);
    record_ = parse_run_record(file_.metadata);
  } catch (const InputError& error) {
    refuse("{}: {}", path_.string(), error.what());
  }
}

const RunRecord& Checkpoint::record() const {
  if (!record_)
    refuse("{}: it holds no run to resume, since Ganglion did not save it; load it instead", path_.string());
  return *record_;
}

std::optional<DataRecipe> Checkpoint::recipe_of(const std::string& dataset) const {
  return record_ && record_->recipes.contains(dataset) ? std::optional(record_->recipes.at(dataset)) : std::nullopt;
}

std::vector<std::string> Checkpoint::weight_names() const {
  if (record_) return {record_->weights.begin(), record_->weights.end()};
  std::vector<std::string> names;
  for (const auto& [name, values] : file_.tensors) names.push_back(name);
  return names;
}

std::vector<std::string> Checkpoint::loaded_names(const Model& model) const {
  std::vector<std::string> names = weight_names();
  if (!loads_what_fits(model)) return names;
  const auto misfits = std::erase_if(names, [&](const std::string& name) {
    const Block* block = model.find_block(name);
    const auto tensor = file_.tensors.find(name);
    return block == nullptr || !block->is_carried() ||
           (tensor != file_.tensors.end() && tensor->second.shape != block->shape);
  });
  if (misfits > 0 && names.empty())
    refuse("{}: none of its weights fits the project: {}", path_.string(), list_text(weight_names()));
  return names;
}

std::vector<std::string> Checkpoint::left_out(const Model& model) const {
  const std::vector<std::string> names = loaded_names(model);
  const std::set<std::string> loaded(names.begin(), names.end());
  std::vector<std::string> rest;
  for (const std::string& name : weight_names()) {
    if (loaded.contains(name)) continue;
    const Block* block = model.find_block(name);
    rest.push_back(block == nullptr || !block->is_carried()
                       ? name + " (not in the project)"
                       : fmt::format("{} ({} in the file, {} in the project)", name,
                                     shape_text(file_.tensors.at(name).shape), shape_text(block->shape)));
  }
  if (rest.empty()) return {};
  return {fmt::format("{}: these weights do not fit, and are left out: {}", path_.string(), fmt::join(rest, ", "))};
}

void Checkpoint::require_fit(const Model& model, const std::string& name) const {
  try {
    const auto tensor = file_.tensors.find(name);
    if (tensor == file_.tensors.end()) refuse("it does not hold '{}'; {}", name, load_instead);
    const Block& block = model.blocks[model.block_at(name)];
    if (!block.is_carried()) refuse("'{}' is neither a weight nor state, so it cannot be loaded", name);
    if (tensor->second.shape != block.shape) {
      refuse("'{}' has the shape {} in the file and {} in the project", name, shape_text(tensor->second.shape),
             shape_text(block.shape));
    }
    if (!is_floating(block.type) && tensor->second.type != block.type) refuse("'{}' has the wrong type", name);
    if (block.role == Role::weight && !is_finite(to_float32(tensor->second)))
      refuse("'{}' holds values that are not finite", name);
  } catch (const InputError& error) {
    refuse("{}: {}", path_.string(), error.what());
  }
}

void Checkpoint::require_same_meaning(const Model& model) const {
  for (const Block& block : model.blocks) {
    const auto saved = file_.tensors.find(block.address);
    if (!block.gives_meaning || saved == file_.tensors.end() || saved->second == *block.initial()) continue;
    refuse("{}: its weights were trained with another '{}' than the project has now", path_.string(), block.address);
  }
}

void Checkpoint::check_loadable(const Model& model) const {
  require_same_meaning(model);
  const std::vector<std::string> names = loaded_names(model);
  for (const std::string& name : names) {
    try {
      require_fit(model, name);
    } catch (const InputError& error) {
      const Block* block = model.find_block(name);
      const bool is_misfit =
          file_.tensors.contains(name) && (block == nullptr || block->shape != file_.tensors.at(name).shape);
      if (!is_misfit || names.size() == 1) throw;
      refuse("{} (with 'load: fitting', a project takes only the weights that fit)", error.what());
    }
  }
}

std::vector<std::string> Checkpoint::load_into(Simulation& simulation) const {
  check_loadable(simulation.model());
  std::vector<std::string> names = loaded_names(simulation.model());
  for (const std::string& name : names) simulation.write(name, file_.tensors.at(name));
  return names;
}

std::map<std::string, Array> Checkpoint::upgraded_blocks(const Model& model, std::set<std::string>& used) const {
  const SavedBlocks saved = [&](const std::string& name) -> const Array& {
    if (!file_.tensors.contains(name)) refuse("{}: it does not hold '{}'; {}", path_.string(), name, load_instead);
    return file_.tensors.at(*used.insert(name).first);
  };
  std::map<std::string, Array> upgraded;
  if (record().format != 1) return upgraded;
  for (const Block& block : model.blocks) {
    const bool is_renamed = block.is_carried() && !file_.tensors.contains(block.address) &&
                            file_.tensors.contains(address_in_format_1(block.address));
    if (!block.from_format_1 && !is_renamed) continue;
    const Array& values = upgraded[block.address] =
        is_renamed ? saved(address_in_format_1(block.address)) : block.from_format_1(saved);
    used.insert(block.address);
    if (values.shape != block.shape)
      refuse("{}: '{}' has another shape in the file; {}", path_.string(), block.address, load_instead);
  }
  return upgraded;
}

std::set<std::string> Checkpoint::restore(Simulation& simulation) const {
  const Model& model = simulation.model();
  require_same_meaning(model);
  std::set<std::string> used;
  const std::map<std::string, Array> upgraded = upgraded_blocks(model, used);
  for (const Block& block : model.blocks) {
    if (block.is_carried() && !upgraded.contains(block.address)) require_fit(model, block.address);
  }
  for (const auto& [name, values] : file_.tensors) {
    if (record().outputs.contains(name) || used.contains(name) || name.starts_with(other_prefix)) continue;
    if (!model.block_ids.contains(name))
      refuse("{}: the project has no '{}', so it has changed too much to resume; {}", path_.string(), name,
             load_instead);
    require_fit(model, name);
  }
  std::set<std::string> restored;
  for (const std::map<std::string, Array>* blocks : {&upgraded, &file_.tensors}) {
    for (const auto& [name, values] : *blocks) {
      // An output that no longer fits, as after a change of batch, is computed again by the next step.
      const Block* target = model.find_block(name);
      if (target == nullptr || target->shape != values.shape || target->role == Role::constant) continue;
      if (restored.insert(name).second) simulation.write(name, values);
    }
  }
  simulation.set_steps_done(record().steps);
  return restored;
}

std::map<std::string, Array> Checkpoint::other_weights(bool own) const {
  std::map<std::string, Array> weights;
  for (const std::string& name : record().weights) {
    const auto other = file_.tensors.find(std::string(other_prefix) + name);
    if (other != file_.tensors.end() && file_.tensors.contains(name))
      weights.emplace(name, own ? file_.tensors.at(name) : other->second);
  }
  return weights;
}

TensorFile checkpoint_of(Simulation& simulation, RunRecord record, std::map<std::string, Array> other_weights) {
  TensorFile file;
  for (auto& [address, values] : other_weights)
    file.tensors.emplace(std::string(other_prefix) + address, std::move(values));
  for (const Block& block : simulation.model().blocks) {
    if (block.gives_meaning) record.outputs.insert(block.address);
    if (block.role == Role::weight) record.weights.insert(block.address);
    if (block.is_carried() || record.outputs.contains(block.address))
      file.tensors.emplace(block.address, simulation.read(block.address));
    if (block.role == Role::weight && !is_finite(file.tensors.at(block.address)))
      throw Diverged(fmt::format("'{}' holds values that are not finite, so nothing is saved", block.address));
  }
  clear_spent_slots(simulation, file);
  record.steps = simulation.steps_done();
  record.seed = simulation.model().graph.seed;
  file.metadata = to_metadata(record);
  add_checksums(file);
  return file;
}

std::optional<Checkpoint> open_project_weights(const Project& project, const Graph& graph) {
  const Properties& properties = graph.nodes[root_node].properties;
  if (!properties.has("weights")) return std::nullopt;
  return at_the_weights_line(project, graph, [&] { return Checkpoint(find_data_file(graph, properties, "weights")); });
}

std::optional<Checkpoint> project_weights(const Project& project, const Model& model) {
  std::optional<Checkpoint> weights = open_project_weights(project, model.graph);
  if (weights) at_the_weights_line(project, model.graph, [&] { weights->check_loadable(model); });
  return weights;
}

}  // namespace ganglion
