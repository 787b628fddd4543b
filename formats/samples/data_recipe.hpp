// How a data set's files became numbers. Checkpoints keep it, so that new rows are treated as the training rows were.
#pragma once

#include <string>
#include <vector>

#include "formats/arrays/array.hpp"

namespace ganglion {

struct FeatureColumn {
  std::string name;                     // empty without a header
  std::size_t place;                    // in the table, from 0
  std::vector<std::string> categories;  // none for numbers
  float mean = 0;                       // of the training rows, less any offset; it fills a missing value

  // Two categories make one feature, of 0 or 1, and more are one-hot.
  std::size_t width() const { return categories.size() > 2 ? categories.size() : 1; }
};

struct DataRecipe {
  std::size_t table_width = 0;  // 0 if it was no table
  std::vector<FeatureColumn> columns;
  std::vector<std::string> target_names;
  std::vector<std::string> classes;
  Shape row_shape;
  Shape target_shape;  // empty without targets
  bool has_decimal_commas = false;
  float scale = 1;
  std::uint32_t checksum = 0;  // of the rows; 0 if they are random, or too many to read
  std::vector<float> means;    // like those of the columns, for an array under `missing: mean`
  // Subtracted from the numbers before they become floats, for each entry of the standardizing mean. Usually empty.
  std::vector<double> offsets;
  std::vector<double> target_offsets;
  int sample_rate = 0;  // of sounds, in Hz; 0 for other data

  // What fills a missing value, for each feature or channel. Empty if that is not known.
  std::vector<float> fill_values() const;
  void set_fill_values(std::vector<float> values);
};

std::string to_json_text(const DataRecipe& recipe);

// Throws an InputError.
DataRecipe parse_recipe(const std::string& json_text);

// Such as "the classes [a, b], and now they are [a, c]". Empty if weights mean the same under both.
std::string difference_between(const DataRecipe& before, const DataRecipe& now);

}  // namespace ganglion
