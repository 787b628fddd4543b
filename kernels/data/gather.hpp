#pragma once

#include "kernels/core/kernel.hpp"
#include "kernels/core/philox.hpp"

namespace ganglion::kernels {

// Where `index` goes in a random permutation of [0, count). A Feistel network needs no table, so a new epoch costs
// nothing and a checkpoint holds only the cursor. Values past the end are sent through again.
GANGLION_INLINE Word permute(Word index, Word count, RandomBits key) {
  Word half_bits = 2;
  while ((1ULL << (2 * half_bits)) < count) ++half_bits;
  const Word mask = (1U << half_bits) - 1;
  do {
    Word left = index >> half_bits;
    Word right = index & mask;
    for (Word round = 0; round < 8; ++round) {
      Word mixed = (right + key.x + round * key.y) * 0x9E3779B1U;
      mixed = (mixed ^ (mixed >> 15U) ^ key.z) * 0x85EBCA6BU;
      const Word next = left ^ (mixed >> (32 - half_bits));
      left = right;
      right = next;
    }
    index = left << half_bits | right;
  } while (index >= count);
  return index;
}

// The sample at a place in an endless run of epochs, each in its own order.
GANGLION_INLINE Word shuffled(Long key, unsigned long long place, Word count) {
  return permute(static_cast<Word>(place % count), count, random_bits(key, static_cast<Long>(place / count), 0));
}

// The sample of a batch's row, wrapping around at the end. With a key, each epoch has its own order.
GANGLION_INLINE Long sample_for(One<Long> position, One<Long> key, int row, int sample_count) {
  const auto place = static_cast<unsigned long long>(*position) + row;
  const auto count = static_cast<Word>(sample_count);
  return key ? shuffled(*key, place, count) : static_cast<Word>(place % count);
}

// Takes the next batch of samples.
template <class Stored>
struct Gather {
  Table<Stored> samples;
  Table<int> picks;  // which of them to take; null for all
  One<Long> position;
  One<Long> key;
  Out<> output;
  int sample_count;
  int pitch;  // from one sample to the next, which may overlap it
  float scale;
  int first_row;  // of this rank in the batch

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const Long sample = sample_for(position, key, first_row + row, sample_count);
    const Long first = (picks ? picks[sample] : sample) * pitch;
    team.each(columns, [&](int i) { output(row, i) = scale * static_cast<float>(samples[first + i]); });
  }
};

using GatherBytes = Gather<Byte>;
using GatherFloats = Gather<float>;
GANGLION_KERNEL(GatherBytes)
GANGLION_KERNEL(GatherFloats)

// The same for samples that hold the index of a category in place of its one-hot features.
struct GatherOneHot {
  Table<> samples;
  Table<> places;      // for each feature, where in the sample its value lies
  Table<> categories;  // and the index that makes it 1, or -1 if it is the value itself
  One<Long> position;
  One<Long> key;
  Out<> output;
  int sample_count;
  int pitch;
  float scale;
  int first_row;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const Long first = sample_for(position, key, first_row + row, sample_count) * pitch;
    team.each(columns, [&](int i) {
      const float value = samples[first + static_cast<int>(places[i])];
      const float hit = value == categories[i] ? 1.0F : 0.0F;
      output(row, i) = scale * (categories[i] < 0 || is_nan(value) ? value : hit);
    });
  }
};
GANGLION_KERNEL(GatherOneHot)

struct Standardize {
  Table<> mean;
  Table<> deviation;
  InOut<> values;
  int run;  // of values with the same statistics
  int count;

  GANGLION_INLINE void operator()(int row, int column) const {
    const Word entry = Word(column) / Word(run) % Word(count);
    values(row, column) = (values(row, column) - mean[entry]) / deviation[entry];
  }
};
GANGLION_KERNEL(Standardize)

// For values that are stored less an offset. That and the mean are each a float and its remainder, and the large parts
// cancel before a value meets them.
struct StandardizeFromOffset {
  Table<> offset;  // [2, count]
  Table<> mean;
  Table<> mean_remainder;
  Table<> deviation;
  InOut<> values;
  int run;
  int count;

  GANGLION_INLINE void operator()(int row, int column) const {
    const Word entry = Word(column) / Word(run) % Word(count);
    const float shift = (offset[entry] - mean[entry]) + (offset[count + entry] - mean_remainder[entry]);
    values(row, column) = (values(row, column) + shift) / deviation[entry];
  }
};
GANGLION_KERNEL(StandardizeFromOffset)

}  // namespace ganglion::kernels
