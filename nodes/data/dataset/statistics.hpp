// What is measured on the training rows, and the changes that follow from it. Missing values never count.
#pragma once

#include <span>
#include <vector>

#include "formats/samples/samples.hpp"

namespace ganglion::nodes {

// Which values share their statistics: each channel of an image, and otherwise each place along the last axis.
struct Grouping {
  explicit Grouping(const Shape& shape)
      : size(shape.size() == 3 ? shape[0] : shape.back()), run(shape.size() == 3 ? shape[1] * shape[2] : 1) {}

  std::size_t entry_of(std::size_t place) const { return place / run % size; }

  std::size_t size;
  std::size_t run;
};

// The rows that count, in rising order. Empty for all. Rows with one-hot columns take none.
using Picks = std::span<const int>;

struct Statistics {
  Array mean;
  Array deviation;
  int run = 1;
  // Both are empty unless the rows are stored less an offset.
  Array mean_remainder;  // what the float in `mean` lacks
  Array offset;          // [2, size]: a float and its remainder
};

// Of rows from which the offsets, if there are any, have been subtracted.
Statistics statistics_of(const Samples& rows, Picks picks, Grouping grouping, const std::vector<double>& offsets);

// What to subtract from each entry so that floats keep its values apart, and 0 for those that need nothing. Empty if
// none does. `rounded` are the statistics of the rows as floats.
std::vector<double> offsets_for(const Samples& rows, Picks picks, Grouping grouping, const Statistics& rounded);
void subtract_offsets(Samples& rows, Grouping grouping, const std::vector<double>& offsets);

// They are 0 for one-hot columns, in which a missing value becomes no category.
std::vector<float> means_of(const Samples& rows, Picks picks, Grouping grouping);
void fill_missing(Samples& rows, Grouping grouping, const std::vector<float>& means);

struct Rounding {
  std::size_t entry;
  double least;
  double span;
  double error;
};

// The entries whose numbers lie too close together for floats of their size.
std::vector<Rounding> find_rounded(const Samples& rows, Grouping grouping);

}  // namespace ganglion::nodes
