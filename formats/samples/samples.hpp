// What a data file holds, whatever its format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/arrays/array.hpp"

namespace ganglion {

struct Label {
  std::string name;
  std::string place;  // of its first use, such as "line 7, column 2"
};

// A row for each sample, of bytes or floats. With `labels` each value is the index of one. NaN is a missing value.
struct Samples {
  SharedArray values;
  std::vector<Label> labels;
  bool has_fixed_order = false;  // the file numbers its labels itself
  // If a table has one-hot columns, how many features each column stands for. Where that is more than one, its value
  // is the index of the feature that is 1, or no_category.
  std::vector<int> widths;
  std::optional<SharedArray> doubles;  // the values before they were rounded, if any was
  std::optional<SharedArray> hashes;   // of each row as the file has it, once `values` no longer tells

  static constexpr float no_category = -1;

  std::int64_t rows() const { return values.shape.front(); }
  std::size_t size() const { return values.bytes.size() / element_size(values.type); }
  Shape row_shape() const;  // with the one-hot columns expanded
  double precise(std::size_t index) const {
    return doubles ? reinterpret_cast<const double*>(doubles->bytes.data())[index] : values.at(index);
  }

  // The index of the first NaN. It reads all of a mapped file.
  std::optional<std::size_t> find_missing() const;

  Samples slice(std::int64_t first, std::int64_t count) const;
  Samples select(const std::vector<bool>& marks, bool wanted) const;

  // CRC-32 of the rows with the one-hot columns expanded. It can go on from the sum of earlier bytes.
  std::uint32_t checksum(std::uint32_t so_far = 0) const;

  // Gives a list of single values a column, and turns all but bytes into floats. Throws an InputError if it is empty.
  static Samples of(SharedArray values, std::vector<Label> labels = {});
  static Samples of(Array values, std::vector<Label> labels = {});
};

struct SampleSet {
  std::optional<Samples> features;
  std::optional<Samples> targets;
  std::vector<std::string> file_names;     // of images and sounds
  std::vector<std::int64_t> dropped_rows;  // of the file, for a missing value
  std::optional<Samples> lengths;          // of sounds, in time steps
};

struct SampleSets {
  SampleSet training;
  SampleSet test;
};

}  // namespace ganglion
