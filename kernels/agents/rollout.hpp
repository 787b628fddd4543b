// A rollout of T steps has T + 1 slots, each with a row for every copy of the world. What an action earned is in the
// slot after its own, so the last slot only completes the one before it. It is also the first of the next rollout.
#pragma once

#include "kernels/core/control.hpp"
#include "kernels/data/gather.hpp"

namespace ganglion::kernels {

// The very first step takes the last slot, as if a rollout had just ended.
struct NextSlot {
  InOut<int> slot;
  Out<> full;
  int steps;

  GANGLION_INLINE void operator()(int row, int column) const {
    const int last = slot(row, column);
    const int now = last == 0 ? steps : last == steps ? 1 : last + 1;
    slot(row, column) = now;
    full(row, column) = last != 0 && now == steps ? 1 : 0;
  }
};
GANGLION_KERNEL(NextSlot)

struct StoreInSlot {
  In<> input;
  One<int> slot;
  Store<> slots;
  int steps;
  int rows;
  int columns;

  GANGLION_INLINE void operator()(int row, int column) const {
    const int place = row * columns + column;
    if (*slot == 1) slots[place] = slots[steps * rows * columns + place];
    slots[*slot * rows * columns + place] = input(row, column);
  }
};
GANGLION_KERNEL(StoreInSlot)

// Generalised advantage estimation. Each launched column is a copy, which goes back through its slots.
struct EstimateAdvantages {
  Table<> value;
  Table<> reward;
  Table<> done;
  Table<> terminal;
  Table<> opponent;
  Store<> advantage;
  One<> discount;
  One<> lambda;
  int steps;
  int copies;

  GANGLION_INLINE void operator()(int /*row*/, int copy) const {
    float later = 0;
    for (int now = (steps - 1) * copies + copy; now >= 0; now -= copies) {
      const int next = now + copies;
      const float factor = opponent && is_raised(opponent[next]) ? -*discount : *discount;
      const float error = reward[next] + (is_raised(terminal[next]) ? 0 : factor * value[next]) - value[now];
      // The world ignores the action after an episode's last observation. That slot's 0 also ends the sum.
      later = is_raised(done[now]) ? 0 : error + factor * *lambda * later;
      advantage[now] = later;
    }
  }
};
GANGLION_KERNEL(EstimateAdvantages)

// For each row of a minibatch, the row of the rollout that it takes. An item is a row, or a copy's `length` rows.
struct ShuffleRows {
  One<Long> key;
  One<Long> runs;
  Out<int> order;
  int items;
  int parts;
  int length;

  GANGLION_INLINE void operator()(int row, int column) const {
    const Long place = *runs / parts * items + *runs % parts * (items / parts) + row / length;
    order(row, column) = row % length * items + static_cast<int>(shuffled(*key, place, items));
  }
};
GANGLION_KERNEL(ShuffleRows)

struct GatherRows {
  Table<> source;
  Table<int> order;
  Out<> output;
  int columns;

  GANGLION_INLINE void operator()(int row, int column) const {
    output(row, column) = source[order[row] * columns + column];
  }
};
GANGLION_KERNEL(GatherRows)

}  // namespace ganglion::kernels
