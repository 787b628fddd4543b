// A Dataset's rows, read and prepared as its properties say.
#pragma once

#include <future>

#include "engine/model/node_builder.hpp"
#include "formats/samples/data_recipe.hpp"
#include "formats/samples/samples.hpp"
#include "nodes/data/dataset/series.hpp"
#include "nodes/data/dataset/statistics.hpp"

namespace ganglion::nodes {

// A sample is `length` rows of the features. The next starts `feature_stride` rows on, and its target `stride` rows on.
struct DataPart {
  Samples features;
  std::optional<Samples> targets;
  std::int64_t samples = 0;
  std::vector<std::int64_t> starts;  // of the windows of several series, until they are copied out
  std::optional<Samples> lengths;    // of sounds
  std::vector<int> picks;  // if the features are those of all parts, which rows are its own; the targets are its own
};

// Which of the files' rows became which samples. Data sets stay paired only if they agree in it.
struct RowSelection {
  std::int64_t file_rows = 0;
  std::int64_t samples = 0;  // before any is held out
  std::vector<std::int64_t> dropped;
  std::vector<std::int64_t> dropped_from_test;
  std::int64_t held_out = 0;
  std::int64_t for_validation = 0;
  std::int64_t between_parts = 0;  // samples left out, since their targets would lie in two parts
  bool holds_out_the_last = false;
  Series series;
  Series test_series;
};

struct Data {
  DataRecipe recipe;
  DataPart training;
  std::optional<DataPart> test;
  std::optional<DataPart> validation;
  Shape sample_shape;
  int stride = 1;
  int feature_stride = 1;
  RowSelection selection;
  std::optional<Statistics> of_features;
  std::optional<Statistics> of_targets;
  std::optional<ValueRange> target_range;
  bool has_one_hot_targets = false;
  bool is_padded = false;  // some of its `lengths` are less than its time steps
  bool features_may_lack_values = false;
  bool targets_may_lack_values = false;
  // Each is computed when it is first asked for, and is not valid if it cannot be.
  std::shared_future<ValueRange> feature_range;  // before scaling
  std::shared_future<RowHashes> row_hashes;
  std::shared_future<std::vector<std::uint64_t>> validation_hashes;
  RowNames row_names;                                         // of a query
  std::vector<std::pair<std::string, std::string>> warnings;  // a property and the cause
};

// The editor builds a model at each edit, so files are read again only if something has changed or no model holds them.
std::shared_ptr<const Data> load_data(const NodeBuilder& builder);

std::vector<Property> dataset_properties();

}  // namespace ganglion::nodes
