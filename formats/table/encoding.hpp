// From a table's cells to features and targets.
#pragma once

#include "formats/samples/data_recipe.hpp"
#include "formats/samples/samples.hpp"
#include "formats/table/profile.hpp"

namespace ganglion {

// Under `mean` and `keep` a missing value is encoded as NaN. The last is `drop` where every row must stay.
enum class Missing { refuse, drop, mean, keep, none_may_drop };

// Columns are named as for TableProfile::find.
struct ColumnChoice {
  std::vector<std::string> features;  // by default all that can be used
  std::vector<std::string> skipped;
  std::vector<std::string> categorical;
  std::vector<std::string> targets;
  std::vector<std::string> classes;  // that count as labels whatever they look like
  bool is_a_series = false;
  bool targets_are_features = false;
  Missing missing = Missing::refuse;
};

// Decides what each column becomes, and writes that to the recipe. Means wait until the rows are split.
SampleSet encode_training_table(TableProfile& profile, const ColumnChoice& choice, DataRecipe& recipe,
                                std::vector<std::string>& warnings);

// Finds the recipe's columns by name, or else by place.
SampleSet encode_table_by_recipe(TableProfile& profile, const ColumnChoice& choice, const DataRecipe& recipe);

// The chosen target columns, or else all.
Samples encode_target_table(TableProfile& profile, const ColumnChoice& choice, std::vector<std::string>& names);

}  // namespace ganglion
