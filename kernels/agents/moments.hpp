// The mean and the variance of each column of a tall matrix, in two stages, so that no team walks all of its rows.
// Squares are taken around a part's own mean, and parts are joined by Chan's formula, so nothing cancels.
#pragma once

#include "kernels/core/control.hpp"

namespace ganglion::kernels {

// Each launched row is one part of one column. It gets the count, the mean and the sum of squared distances. If it is
// the only part, it gives the results instead.
struct MeasureParts {
  Table<> values;
  Table<> ignore;  // for each row
  Out<> part;
  int rows;
  int width;
  int parts;
  Out<> whole_count;
  Out<> whole_mean;
  Out<> variance;

  GANGLION_INLINE void operator()(Team team, int row, int length) const {
    const int first = row % parts * length;
    const int count = rows - first < length ? rows - first : length;
    const auto counts = [&](int i) { return !ignore || !is_raised(ignore[first + i]); };
    const auto value = [&](int i) { return values[(first + i) * width + row / parts]; };
    const float known =
        ignore ? team.sum(count, [&](int i) { return counts(i) ? 1.0F : 0.0F; }) : static_cast<float>(count);
    const float mean = team.sum(count, [&](int i) { return counts(i) ? value(i) : 0; }) / at_least(known, 1);
    const float squares = team.sum(count, [&](int i) { return counts(i) ? (value(i) - mean) * (value(i) - mean) : 0; });
    team.once([&] {
      if (parts == 1) {
        whole_count(row, 0) = known;
        whole_mean(row, 0) = mean;
        variance(row, 0) = squares / at_least(known, 1);
      } else {
        part(row, 0) = known;
        part(row, 1) = mean;
        part(row, 2) = squares;
      }
    });
  }
};
GANGLION_KERNEL(MeasureParts)

// Each launched row is a column.
struct JoinParts {
  In<> parts;
  Out<> count;
  Out<> mean;
  Out<> variance;

  GANGLION_INLINE void operator()(Team team, int row, int length) const {
    const float known = team.sum(length, [&](int i) { return parts(row, 3 * i); });
    const float middle =
        team.sum(length, [&](int i) { return parts(row, 3 * i) * parts(row, 3 * i + 1); }) / at_least(known, 1);
    const float squares = team.sum(length, [&](int i) {
      const float distance = parts(row, 3 * i + 1) - middle;
      return parts(row, 3 * i + 2) + parts(row, 3 * i) * distance * distance;
    });
    team.once([&] {
      count(row, 0) = known;
      mean(row, 0) = middle;
      variance(row, 0) = squares / at_least(known, 1);
    });
  }
};
GANGLION_KERNEL(JoinParts)

// Adds a batch to the moments of all before it. The count stops growing after 2^24 batches, which then fade slowly.
struct AddToMoments {
  In<> new_count;
  In<> new_mean;
  In<> new_variance;
  InOut<> count;
  InOut<> mean;
  InOut<> variance;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float share = new_count(row, column) / (count(row, column) += new_count(row, column));
    const float distance = new_mean(row, column) - mean(row, column);
    mean(row, column) += share * distance;
    variance(row, column) =
        (1 - share) * (variance(row, column) + share * distance * distance) + share * new_variance(row, column);
  }
};
GANGLION_KERNEL(AddToMoments)

constexpr float least_variance = 1e-8F;

struct StandardizeWithin {
  In<> input;
  PerColumn<> mean;  // may be empty
  PerColumn<> variance;
  Out<> output;
  float limit;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float distance = mean ? input(row, column) - mean(0, column) : input(row, column);
    output(row, column) = at_most(at_least(distance / sqrtf(variance(0, column) + least_variance), -limit), limit);
  }
};
GANGLION_KERNEL(StandardizeWithin)

struct DiscountRewards {
  In<> reward;
  In<> start;
  One<> discount;
  InOut<> total;

  GANGLION_INLINE void operator()(int row, int column) const {
    total(row, column) = (is_raised(start(row, column)) ? 0 : *discount * total(row, column)) + reward(row, column);
  }
};
GANGLION_KERNEL(DiscountRewards)

}  // namespace ganglion::kernels
