// Each kernel counts a row's right answers, and its questions: those with a known target.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// One question: is the largest input where the largest target is?
struct ClassHits {
  In<> input;
  In<> target;
  Out<> hits;
  Out<> questions;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float guess = first_largest(team, input, row, columns);
    const float truth = first_largest(team, target, row, columns);
    const bool known = truth < static_cast<float>(columns);
    team.once([&] {
      hits(row, 0) = known && guess == truth ? 1 : 0;
      questions(row, 0) = known ? 1 : 0;
    });
  }

  // Past the end if every value is NaN.
  GANGLION_INLINE static float first_largest(Team team, In<> values, int row, int columns) {
    const float top = team.max(columns, [&](int i) { return is_nan(values(row, i)) ? lowest_float : values(row, i); });
    return -team.max(columns, [&](int i) { return values(row, i) == top ? -static_cast<float>(i) : lowest_float; });
  }
};
GANGLION_KERNEL(ClassHits)

// A question for each value: is the input above `boundary` just when the target is above a half?
struct BinaryHits {
  In<> input;
  In<> target;
  Out<> hits;
  Out<> questions;
  float boundary;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float right = team.sum(columns, [&](int i) {
      const float y = input(row, i);
      const float t = target(row, i);
      return (y > boundary && t > 0.5F) || (y <= boundary && t <= 0.5F) ? 1.0F : 0.0F;
    });
    const float known = team.sum(columns, [&](int i) { return is_nan(target(row, i)) ? 0.0F : 1.0F; });
    team.once([&] {
      hits(row, 0) = right;
      questions(row, 0) = known;
    });
  }
};
GANGLION_KERNEL(BinaryHits)

}  // namespace ganglion::kernels
