// The sums of the latest episodes lie in a ring, in the order of their last steps and then of their copies. Many copies
// find their places in parallel: they fall into parts, and each part counts the episodes that end in it.
#pragma once

#include "kernels/core/control.hpp"
#include "kernels/math/doubles.hpp"

namespace ganglion::kernels {

struct SumEpisodes {
  In<> value;
  In<> done;
  InOut<> totals;
  InOut<> totals_residual;
  Out<> sums;  // with this step's value, even where the totals start again

  GANGLION_INLINE void operator()(int row, int column) const {
    const CompensatedSum total{totals(row, column), totals_residual(row, column)};
    sums(row, column) = total.set(total.value() + value(row, column));
    if (is_raised(done(row, column))) totals(row, column) = totals_residual(row, column) = 0;
  }
};
GANGLION_KERNEL(SumEpisodes)

// A launched row is a part, and its columns are that part's copies.
struct CountEpisodes {
  Table<> done;
  Out<> counts;
  int copies;

  GANGLION_INLINE void operator()(Team team, int part, int each) const {
    const int first = part * each;
    const float count = team.sum(first + each < copies ? each : copies - first,
                                 [&](int i) { return is_raised(done[first + i]) ? 1.0F : 0.0F; });
    team.once([&] { counts(part, 0) = count; });
  }
};
GANGLION_KERNEL(CountEpisodes)

// Launched in the same way. Of more episodes than the ring holds only the last are stored, so no two share a place.
struct KeepEpisodes {
  Table<> sums;
  Table<> done;
  Table<> counts;
  One<Long> episodes;
  Store<> finished;
  int copies;
  int parts;
  int length;

  GANGLION_INLINE void operator()(Team team, int part, int each) const {
    const auto count_of = [&](int first, int end) {
      return static_cast<int>(team.sum(end - first, [&](int i) { return counts[first + i]; }));
    };
    const int all = count_of(0, parts);
    const int in_later_parts = count_of(part + 1, parts);
    if (counts[part] == 0 || in_later_parts >= length) return;
    const int first = part * each;
    const int end = first + each < copies ? first + each : copies;
    team.each(end - first, [&](int i) {
      if (!is_raised(done[first + i])) return;
      int later = in_later_parts;
      for (int other = first + i + 1; other < end; ++other) later += is_raised(done[other]) ? 1 : 0;
      if (later < length) finished[(*episodes + all - 1 - later) % length] = sums[first + i];
    });
  }
};
GANGLION_KERNEL(KeepEpisodes)

// One launched row. Its columns are the parts' counts, or else a few copies, whose episodes it stores by itself.
struct AverageEpisodes {
  In<> counts;
  In<> sums;
  In<> done;
  InOut<> finished;
  InOut<Long> episodes;
  Out<> average;
  int length;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float stored = counts ? team.sum(columns, [&](int i) { return counts(row, i); }) : 0;
    team.once([&] {
      episodes(row, 0) += static_cast<int>(stored);
      for (int i = 0; done && i < columns; ++i) {
        if (is_raised(done(row, i))) finished(row, static_cast<int>(episodes(row, 0)++ % length)) = sums(row, i);
      }
    });
    team.wait();
    const auto count = static_cast<float>(episodes(row, 0) < length ? episodes(row, 0) : length);
    const float total = team.sum(length, [&](int i) { return finished(row, i); });
    team.once([&] { average(row, 0) = total / at_least(count, 1); });
  }
};
GANGLION_KERNEL(AverageEpisodes)

}  // namespace ganglion::kernels
