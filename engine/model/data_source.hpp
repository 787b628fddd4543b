// What the engine knows of a node that gives batches of samples.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace ganglion {

class Commands;
struct DataRecipe;
struct LoadedDataset;

// What tells a user which sample is which.
struct RowNames {
  std::string title;
  std::vector<std::string> names;  // empty if their order is enough
};

// New rows for a data set, in place of its own files. They become its test rows.
struct Query {
  std::string node;
  std::filesystem::path input;
  std::shared_ptr<const DataRecipe> recipe;
};

// A hash of each sample's features and targets as the file has them, before any filling or scaling. It does not
// depend on the sample's place or on the other rows, so it finds the sample again after the file or the split changes.
struct RowHashes {
  std::vector<std::uint64_t> training;
  std::vector<std::uint64_t> test;
};

// Validation is an evaluation in which these rows stand for the test rows, so the run's own step knows nothing of them.
struct ValidationRows {
  std::int64_t count;
  std::function<void(Commands&)> next_batch;                     // in place of the source's task of that name
  std::function<std::shared_ptr<const RowHashes>()> row_hashes;  // with these rows for the test rows; may be empty
};

struct DataSource {
  int batch;
  std::int64_t rows;  // 0 if they never repeat
  std::int64_t test_rows;
  std::string why_no_test_rows;
  std::shared_ptr<const DataRecipe> recipe;  // null unless it can take a query
  std::shared_ptr<const RowNames> row_names;
  std::function<std::shared_ptr<const RowHashes>()> row_hashes;  // empty if the rows are drawn, or a query's
  std::shared_ptr<LoadedDataset> dataset;  // for the nodes that look at its values; null for other sources
  std::optional<ValidationRows> validation;
};

}  // namespace ganglion
