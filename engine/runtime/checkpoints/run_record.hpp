// What a checkpoint says of its run beside the blocks. docs/checkpoints.md has the format.
#pragma once

#include "engine/runtime/checkpoints/graph_changes.hpp"
#include "engine/runtime/checkpoints/read_files.hpp"
#include "engine/runtime/checkpoints/trained_rows.hpp"

namespace ganglion {

constexpr int checkpoint_format = 2;

using Metadata = std::map<std::string, std::string>;

struct RunRecord {
  int format = checkpoint_format;
  std::int64_t steps = 0;
  std::int64_t seed = 0;
  bool is_lengthened = false;  // its schedules span more steps than the project's file has
  std::set<std::string> weights;
  std::set<std::string> outputs;
  std::string project;
  std::map<std::string, DataRecipe> recipes;
  FileDigests files;
  std::vector<TrainedRows> trained_rows;
  std::vector<std::string> untrained;  // weights that a partial load left at their first values
  Doubts doubts;
  std::string validation;  // see SavedValidation; empty unless the run chooses its best weights
};

Metadata to_metadata(const RunRecord& record);

// Throws an InputError if a later release wrote it, whose checksums may follow other rules.
void require_known_format(const Metadata& metadata);

// Empty for another program's file. Throws an InputError.
std::optional<RunRecord> parse_run_record(const Metadata& metadata);

}  // namespace ganglion
