// Checkpoints are safetensors files whose tensors are named by address. docs/checkpoints.md has the format.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/runtime/checkpoints/run_record.hpp"
#include "engine/runtime/simulation.hpp"
#include "formats/arrays/safetensors.hpp"
#include "formats/output_file.hpp"

namespace ganglion {

// A safetensors file, ours or another program's. Every error names the file, and leaves the simulation as it was.
// Fronts give it to a RunController, which knows what else follows from loading it.
class Checkpoint {
 public:
  explicit Checkpoint(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  const FileVersion& version() const { return version_; }
  bool is_ours() const { return record_.has_value(); }

  // Throws an InputError for another program's file.
  const RunRecord& record() const;

  std::optional<DataRecipe> recipe_of(const std::string& dataset) const;

  // Takes the weights of one of our runs, or every block of another program's file. Returns their addresses.
  std::vector<std::string> load_into(Simulation& simulation) const;

  // Throws as load_into would.
  void check_loadable(const Model& model) const;

  // Under the project's `load: fitting`, a warning that names what load_into leaves out. Empty if that is nothing.
  std::vector<std::string> left_out(const Model& model) const;

  // Restores every block and the step. Returns the blocks' addresses.
  std::set<std::string> restore(Simulation& simulation) const;

  // The second set of weights of a run that chooses its best, or with `own` the values of those in the first set.
  std::map<std::string, Array> other_weights(bool own = false) const;

 private:
  std::vector<std::string> weight_names() const;
  std::vector<std::string> loaded_names(const Model& model) const;
  std::map<std::string, Array> upgraded_blocks(const Model& model, std::set<std::string>& used) const;
  void require_same_meaning(const Model& model) const;
  void require_fit(const Model& model, const std::string& name) const;

  std::filesystem::path path_;
  FileVersion version_;
  TensorFile file_;
  std::optional<RunRecord> record_;
};

// The simulation's weights and state, and the record's outputs. It fills in what the simulation tells of the record.
TensorFile checkpoint_of(Simulation& simulation, RunRecord record, std::map<std::string, Array> other_weights = {});

// The file that the project's `weights` names, if any.
std::optional<Checkpoint> project_weights(const Project& project, const Model& model);

// The same before there is a model to check it against.
std::optional<Checkpoint> open_project_weights(const Project& project, const Graph& graph);

}  // namespace ganglion
