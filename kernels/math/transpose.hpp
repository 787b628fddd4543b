#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// An axis of the output, and how far a step along it moves in the input.
struct Stride {
  int length;
  int step;

  // Takes this axis's coordinate off the end of an index.
  GANGLION_INLINE int take(int& index) const {
    const int coordinate = index % length;
    index /= length;
    return coordinate * step;
  }
};

// Adds each sample's values in another order. Over [batch, values of a sample].
struct PermuteAxes {
  static constexpr int most_axes = 5;

  Table<> input;
  Sum<> output;
  int size;
  int start;
  Stride first;
  Stride second;
  Stride third;
  Stride fourth;
  Stride fifth;

  GANGLION_INLINE void operator()(int row, int column) const {
    int index = column;
    int place = start + fifth.take(index);
    place += fourth.take(index);
    place += third.take(index);
    place += second.take(index);
    place += first.take(index);
    output.add(row, column, input[row * size + place]);
  }
};
GANGLION_KERNEL(PermuteAxes)

}  // namespace ganglion::kernels
