// Kernels that carry values from run to run.
#pragma once

#include "kernels/core/control.hpp"

namespace ganglion::kernels {

// A row of the queue holds `length` rows of the input, the oldest first. A reset fills it with zeros before the push.
struct Push {
  In<> input;
  Table<> reset;
  InOut<> queue;
  int length;
  int reset_stride;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const bool clears = reset && is_raised(reset[row * reset_stride]);
    team.each(columns, [&](int i) {
      for (int slot = 1; slot < length; ++slot)
        queue(row, (slot - 1) * columns + i) = clears ? 0 : queue(row, slot * columns + i);
      queue(row, (length - 1) * columns + i) = input(row, i);
    });
  }
};
GANGLION_KERNEL(Push)

// The slot that a ring of `length` blocks gives out and then overwrites in this run.
struct TakeFromRing {
  Table<> ring;
  One<Long> slot;
  Out<> output;
  int rows;
  int columns;

  GANGLION_INLINE void operator()(int row, int column) const {
    output(row, column) = ring[(*slot * rows + row) * columns + column];
  }
};
GANGLION_KERNEL(TakeFromRing)

// The mean of the slots that have been filled. `runs` does not count this one yet.
struct AverageQueue {
  In<> queue;
  One<> runs;
  Out<> output;
  int length;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    team.each(columns, [&](int i) {
      float total = 0;
      for (int slot = 0; slot < length; ++slot) total += queue(row, slot * columns + i);
      output(row, i) = total / at_most(*runs + 1, static_cast<float>(length));
    });
  }
};
GANGLION_KERNEL(AverageQueue)

// One launched row, whose columns are the copies of a world.
struct AverageEpisodes {
  In<> value;
  In<> done;
  InOut<> totals;
  InOut<> finished;  // a ring
  InOut<Long> episodes;
  Out<> average;
  int length;

  GANGLION_INLINE void operator()(Team team, int row, int copies) const {
    team.each(copies, [&](int i) { totals(row, i) += value(row, i); });
    team.wait();
    team.once([&] {
      for (int i = 0; i < copies; ++i) {
        if (!is_raised(done(row, i))) continue;
        finished(row, static_cast<int>(episodes(row, 0)++ % length)) = totals(row, i);
        totals(row, i) = 0;
      }
    });
    team.wait();
    const auto count = static_cast<float>(episodes(row, 0) < length ? episodes(row, 0) : length);
    const float total = team.sum(length, [&](int i) { return finished(row, i); });
    team.once([&] { average(row, 0) = total / at_least(count, 1); });
  }
};
GANGLION_KERNEL(AverageEpisodes)

// Notes the first run, counted from 1, in which a value is not raised.
struct Check {
  In<> input;
  InOut<Long> runs;
  InOut<Long> failed_run;
  int after;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float failures = team.sum(columns, [&](int i) { return is_raised(input(row, i)) ? 0.0F : 1.0F; });
    team.once([&] {
      const Long run = ++runs(row, 0);
      if (failures > 0 && run > after && failed_run(row, 0) == 0) failed_run(row, 0) = run;
    });
  }
};
GANGLION_KERNEL(Check)

// Moves a copy towards the weights that it follows at every `period`-th run, and takes them whole at the first.
struct Follow {
  In<> leader;
  One<Long> runs;
  InOut<> copy;
  float rate;
  int period;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float share = *runs == 0 ? 1 : *runs % period == 0 ? rate : 0;
    copy(row, column) =
        share == 1 ? leader(row, column) : copy(row, column) + share * (leader(row, column) - copy(row, column));
  }
};
GANGLION_KERNEL(Follow)

}  // namespace ganglion::kernels
