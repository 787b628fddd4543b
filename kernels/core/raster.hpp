// Records spikes as one bit for each neuron and step. That needs no counter that threads would wait for, and it cannot
// overflow however many neurons fire.
#pragma once

#include "kernels/core/kernel.hpp"
#include "kernels/core/sparse.hpp"

namespace ganglion::kernels {

// The raster is [steps, words], and all zero before a launch.
struct RecordSpikes {
  In<> input;
  One<Long> recorded;
  Store<int> raster;
  Store<Long> bad_step;  // gets a step, counted from 1, with a value that is neither 0 nor 1
  int columns;
  int words;

  GANGLION_INLINE void operator()(int row, int column) const {
    if (input(row, column) == 0) return;
    if (input(row, column) != 1 && bad_step[0] == 0) bad_step[0] = *recorded + 1;
    const int index = row * columns + column;
    atomic_or(raster[*recorded * words + index / word_bits], 1U << (index % word_bits));
  }

#ifndef __CUDACC__
  GANGLION_INLINE void run_of_columns(int row, int first, int end) const {
    each_nonzero(&input(row, 0), first, end, [&](int column) { (*this)(row, column); });
  }
#endif
};
GANGLION_KERNEL(RecordSpikes, DoesRunsOfColumns)

// Each element counts the spikes in a piece of the raster.
struct CountRaster {
  static constexpr int piece_words = 64;

  Table<int> raster;
  Store<int> counts;

  GANGLION_INLINE void operator()(int /*row*/, int piece) const {
    int count = 0;
    for (int word = piece * piece_words; word < (piece + 1) * piece_words; ++word) {
#ifdef __CUDACC__
      count += __popc(raster[word]);
#else
      count += std::popcount(Word(raster[word]));
#endif
    }
    counts[piece] = count;
  }
};
GANGLION_KERNEL(CountRaster)

// Each element lists the spikes of a piece as pairs of a step and an index, and clears it.
struct ListRaster {
  Store<int> raster;
  Table<int> places;  // of each piece's first spike
  Store<int> spikes;
  int first_piece;
  int words;

  GANGLION_INLINE void operator()(int /*row*/, int column) const {
    const int piece = first_piece + column;
    Long place = places[piece];
    for (int word = piece * CountRaster::piece_words; word < (piece + 1) * CountRaster::piece_words; ++word) {
      for (Word bits = raster[word]; bits != 0; ++place) {
        spikes[2 * place] = word / words;
        spikes[2 * place + 1] = word % words * word_bits + take_lowest_bit(bits);
        raster[word] = 0;
      }
    }
  }
};
GANGLION_KERNEL(ListRaster)

}  // namespace ganglion::kernels
