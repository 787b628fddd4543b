// Sequences of different lengths, which are padded at their ends.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// A sequence that was cut off may still carry its whole length.
GANGLION_INLINE int counted_steps(float length, int steps) {
  if (length >= static_cast<float>(steps)) return steps;
  return length > 0 ? static_cast<int>(length) : 0;
}

struct IsLength {
  In<> length;
  Out<> output;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float value = length(row, column);
    output(row, column) = value >= 0 && floorf(value) == value ? 1.0F : 0.0F;
  }
};
GANGLION_KERNEL(IsLength)

// Over [batch, features].
struct TakeLastCounted {
  Table<> input;
  Table<> lengths;
  Out<> output;
  int steps;
  int features;

  GANGLION_INLINE void operator()(int row, int column) const {
    const int count = counted_steps(lengths[row], steps);
    output(row, column) = count > 0 ? input[(row * steps + count - 1) * features + column] : 0;
  }
};
GANGLION_KERNEL(TakeLastCounted)

// Its gradient, over [batch × time, features].
struct AddToLastCounted {
  Table<> input;
  Table<> lengths;
  Sum<> total;
  int steps;
  int features;

  GANGLION_INLINE void operator()(int row, int column) const {
    const int sample = row / steps;
    const bool is_last = row % steps == counted_steps(lengths[sample], steps) - 1;
    total.add(row, column, is_last ? input[sample * features + column] : 0);
  }
};
GANGLION_KERNEL(AddToLastCounted)

// Over [batch × time, features]. The padding stays where it is, so this is its own inverse.
struct AddReversedCounted {
  Table<> input;
  Table<> lengths;
  Sum<> total;
  int steps;
  int features;

  GANGLION_INLINE void operator()(int row, int column) const {
    const int count = counted_steps(lengths[row / steps], steps);
    const int time = row % steps;
    total.add(row, column, input[(time < count ? row + count - 1 - 2 * time : row) * features + column]);
  }
};
GANGLION_KERNEL(AddReversedCounted)

// Over [batch × time, features]. It selects and does not multiply, so the padding may hold anything.
struct KeepCounted {
  In<> input;
  Table<> lengths;
  Out<> output;
  int steps;
  int pads_with_nan;

  GANGLION_INLINE void operator()(int row, int column) const {
    const bool counts = row % steps < counted_steps(lengths[row / steps], steps);
    const float value = input(row, column);
    output(row, column) = counts ? value : pads_with_nan != 0 ? not_a_number() : 0.0F;
  }
};
GANGLION_KERNEL(KeepCounted)

// Its gradient.
struct AddCounted {
  In<> input;
  Table<> lengths;
  Sum<> total;
  int steps;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float value = input(row, column);
    total.add(row, column, row % steps < counted_steps(lengths[row / steps], steps) ? value : 0.0F);
  }
};
GANGLION_KERNEL(AddCounted)

// Over [batch, features]. Takes a state that has run through the padding back to what it was before that.
struct RewindToLength {
  Table<> before;  // each time step
  Table<> lengths;
  InOut<> state;
  int steps;
  int features;

  GANGLION_INLINE void operator()(int row, int column) const {
    const int count = counted_steps(lengths[row], steps);
    const float last = state(row, column);
    state(row, column) = count < steps ? before[(row * steps + count) * features + column] : last;
  }
};
GANGLION_KERNEL(RewindToLength)

}  // namespace ganglion::kernels
