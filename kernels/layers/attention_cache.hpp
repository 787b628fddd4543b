// Attention for one time step at a time. Each row of the batch keeps its last keys and values in a ring. Keys are kept
// unturned, and a rotary query is turned by each key's age instead, which gives the same scores however long a run is.
#pragma once

#include "kernels/core/control.hpp"

namespace ganglion::kernels {

// Rotary positions turn each pair of values that lie half a head apart. `turns` is [angles, size], and holds for each
// multiple of the angles their cosines and then their sines. Returns value `i` of the head, turned forwards or back.
GANGLION_INLINE float turned(const float* head, int i, int size, const float* turns, int multiple, float direction) {
  const int half = size / 2;
  const float* angle = &turns[multiple * size + i % half];
  return head[i] * angle[0] + direction * angle[half] * (i < half ? -head[i + half] : head[i - half]);
}

// Each launched row is a time step, of which the first `count` values are heads to turn.
struct Rotate {
  Table<> input;
  Table<> turns;
  Out<> output;
  int steps;
  int columns;
  int count;
  int size;
  float direction;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float* head = &input[row * columns + column / size * size];
    output(row, column) =
        column < count ? turned(head, column % size, size, turns.data, row % steps, direction) : head[column % size];
  }
};
GANGLION_KERNEL(Rotate)

// Counts each row's time steps since its reset. With `overflow`, it notes the first that finds all slots taken.
struct CountTimeSteps {
  Table<> reset;
  InOut<Long> steps;
  Out<> slot;
  Out<> filled;
  InOut<Long> overflow;
  int reset_stride;
  int slots;

  GANGLION_INLINE void operator()(int row, int column) const {
    const Long before = reset && is_raised(reset[row * reset_stride]) ? 0 : steps(row, column);
    steps(row, column) = before + 1;
    slot(row, column) = static_cast<float>(overflow && before >= slots ? slots : before % slots);
    filled(row, column) = static_cast<float>(before < slots ? before + 1 : slots);
    if (overflow && before >= slots && overflow(row, column) == 0) overflow(row, column) = before + 1;
  }
};
GANGLION_KERNEL(CountTimeSteps)

// The cache is [batch, slots, 2 × width].
struct CacheShape {
  int heads;
  int size;
  int slots;

  GANGLION_INLINE int width() const { return heads * size; }
  GANGLION_INLINE int at(int row, int slot) const { return (row * slots + slot) * 2 * width(); }
  GANGLION_INLINE float scale() const { return 1 / sqrtf(static_cast<float>(size)); }
  GANGLION_INLINE int age(float newest, int slot) const { return (static_cast<int>(newest) + slots - slot) % slots; }
};

// After an overflow the slot lies past the ring, and the row's results are NaN.
struct Remember {
  In<> pair;
  Table<> slot;
  Store<> cache;
  CacheShape shape;

  GANGLION_INLINE void operator()(int row, int column) const {
    const int own = static_cast<int>(slot[row]);
    cache[shape.at(row, own % shape.slots) + column] = own < shape.slots ? pair(row, column) : not_a_number();
  }
};
GANGLION_KERNEL(Remember)

// The gradient that a slot has gathered belongs to the time step that filled it.
struct RememberBackward {
  Store<> cache_delta;
  Table<> slot;
  Out<> pair_delta;
  CacheShape shape;

  GANGLION_INLINE void operator()(int row, int column) const {
    float& delta = cache_delta[shape.at(row, static_cast<int>(slot[row]) % shape.slots) + column];
    pair_delta(row, column) = delta;
    delta = 0;
  }
};
GANGLION_KERNEL(RememberBackward)

// For each head of each row, and each slot: a vector's product with the slot's key, or from `first` on with its value.
struct MatchSlots {
  Table<> vectors;
  Table<> cache;
  Table<> slot;
  Table<> filled;
  Table<> turns;  // may be empty
  Out<> products;
  CacheShape shape;
  int first;
  float factor;
  float of_empty_slots;

  GANGLION_INLINE void operator()(int head, int column) const {
    const int row = head / shape.heads;
    if (static_cast<float>(column) >= filled[row]) {
      products(head, column) = of_empty_slots;
      return;
    }
    const float* vector = &vectors[head * shape.size];
    const float* kept = &cache[shape.at(row, column) + first + head % shape.heads * shape.size];
    const int age = shape.age(slot[row], column);
    float total = 0;
    for (int i = 0; i < shape.size; ++i)
      total += kept[i] * (turns ? turned(vector, i, shape.size, turns.data, age, 1) : vector[i]);
    products(head, column) = factor * total;
  }
};
GANGLION_KERNEL(MatchSlots)

// The transpose of that: the slots' keys or values, summed with these weights.
struct MixSlots {
  Table<> weights;
  Table<> cache;
  Table<> slot;
  Table<> filled;
  Table<> turns;
  Out<> mixed;
  CacheShape shape;
  int first;
  float factor;

  GANGLION_INLINE void operator()(int row, int column) const {
    const int head = column / shape.size;
    const int i = column % shape.size;
    const int count = static_cast<int>(filled[row]);
    float total = 0;
    for (int each = 0; each < count; ++each) {
      const float* kept = &cache[shape.at(row, each) + first + head * shape.size];
      total += weights[(row * shape.heads + head) * shape.slots + each] *
               (turns ? turned(kept, i, shape.size, turns.data, shape.age(slot[row], each), -1) : kept[i]);
    }
    mixed(row, column) = factor * total;
  }
};
GANGLION_KERNEL(MixSlots)

// Each launched row is a slot.
struct AddToSlots {
  Table<> queries;
  Table<> scores_delta;
  Table<> shares;
  Table<> mixed_delta;
  Table<> slot;
  Table<> turns;
  Sum<> cache_delta;
  CacheShape shape;

  GANGLION_INLINE void operator()(int place, int column) const {
    const int row = place / shape.slots;
    const int own = place % shape.slots;
    const int head = row * shape.heads + column % shape.width() / shape.size;
    const int i = column % shape.size;
    if (column >= shape.width())
      return cache_delta.add(place, column, shares[head * shape.slots + own] * mixed_delta[head * shape.size + i]);
    const float* query = &queries[head * shape.size];
    cache_delta.add(place, column,
                    shape.scale() * scores_delta[head * shape.slots + own] *
                        (turns ? turned(query, i, shape.size, turns.data, shape.age(slot[row], own), 1) : query[i]));
  }
};
GANGLION_KERNEL(AddToSlots)

}  // namespace ganglion::kernels
