// A rollout of T steps has T + 1 slots, each with a row for every copy of the world. What an action earned is in the
// slot after its own, so the last slot only completes the one before it. It is also the first of the next rollout.
#pragma once

#include "kernels/core/control.hpp"
#include "kernels/core/philox.hpp"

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
  int bits;  // that number them
  int parts;
  int length;

  GANGLION_INLINE void operator()(int row, int /*column*/) const { whole_rows(row, row + 1, 1); }

  GANGLION_INLINE bool whole_rows(int first, int end, int /*columns*/) const {
    const RandomBits of_epoch = random_bits(*key, *runs / parts, 0);
    const int before = static_cast<int>(*runs % parts) * (items / parts);
    for (int row = first; row < end; ++row) {
      order(row, 0) = length == 1 ? place_of(before + row, of_epoch)
                                  : row % length * items + place_of(before + row / length, of_epoch);
    }
    return true;
  }

  // A Feistel network is a keyed bijection, so each row finds its place alone. A place past the end is sent through
  // again. Unlike those of a Dataset its halves may differ in length, so that never happens for a power of two.
  GANGLION_INLINE int place_of(int item, RandomBits keys) const {
    const auto mixed = [](Word half, Word round_key) {
      const Word x = (half + round_key) * 0x9E3779B1U;
      return ((x ^ (x >> 15U)) * 0x85EBCA6BU) >> 16U;
    };
    const Word low_bits = Word(bits) / 2;
    const Word low_mask = (1U << low_bits) - 1;
    const Word high_mask = (1U << (Word(bits) - low_bits)) - 1;
    Word low = Word(item) & low_mask;
    Word high = Word(item) >> low_bits;
    do {
      high ^= mixed(low, keys.x) & high_mask;
      low ^= mixed(high, keys.y) & low_mask;
      high ^= mixed(low, keys.z) & high_mask;
      low ^= mixed(high, keys.w) & low_mask;
    } while ((high << low_bits | low) >= Word(items));
    return static_cast<int>(high << low_bits | low);
  }
};
GANGLION_KERNEL(ShuffleRows, DoesWholeRows)

struct GatherRows {
  Table<> source;
  Table<int> order;
  Out<> output;
  int columns;

  GANGLION_INLINE void operator()(int row, int column) const {
    output(row, column) = source[order[row] * columns + column];
  }

  // Most inputs have one value in a row, and a loop over its columns would take longer than the load.
  GANGLION_INLINE bool whole_rows(int first, int end, int /*columns*/) const {
    if (columns > 1) return false;
    for (int row = first; row < end; ++row) output(row, 0) = source[order[row]];
    return true;
  }
};
GANGLION_KERNEL(GatherRows, DoesWholeRows)

}  // namespace ganglion::kernels
