// What happens to gradients just before the optimiser's step.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// Adds up to six rows to a sum of squares at once, since each sum of its own would wait for the one before.
struct AddToNorm {
  static constexpr int most_parts = 6;

  struct Part {
    int length;
    int is_squared;
  };

  In<> first;
  In<> second;
  In<> third;
  In<> fourth;
  In<> fifth;
  In<> sixth;
  Sum<> squared_norm;
  struct Parts {
    Part a, b, c, d, e, f;
  } parts;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float sum = team.sum(columns, [&](int i) {
      const auto term = [&](const In<>& values, Part part) {
        const float value = i < part.length ? values(row, i) : 0;
        return part.is_squared != 0 ? value : value * value;
      };
      return term(first, parts.a) + term(second, parts.b) + term(third, parts.c) + term(fourth, parts.d) +
             term(fifth, parts.e) + term(sixth, parts.f);
    });
    team.once([&] { squared_norm.add(row, 0, sum); });
  }
};
GANGLION_KERNEL(AddToNorm)

struct FindClipFactor {
  In<> squared_norm;
  Out<> factor;
  float limit;

  GANGLION_INLINE void operator()(int row, int column) const {
    factor(row, column) = at_most(limit / (sqrtf(squared_norm(row, column)) + 1e-6F), 1);
  }
};
GANGLION_KERNEL(FindClipFactor)

struct ClipNorm {
  One<> factor;
  InOut<> gradient;

  GANGLION_INLINE void operator()(int row, int column) const { gradient(row, column) *= *factor; }
};
GANGLION_KERNEL(ClipNorm)

struct ClipValue {
  InOut<> gradient;
  float limit;

  GANGLION_INLINE void operator()(int row, int column) const {
    gradient(row, column) = at_most(at_least(gradient(row, column), -limit), limit);
  }
};
GANGLION_KERNEL(ClipValue)

struct Penalize {
  In<> weight;
  InOut<> gradient;
  float l1;
  float l2;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float w = weight(row, column);
    gradient(row, column) += l2 * w + l1 * sign(w);
  }
};
GANGLION_KERNEL(Penalize)

}  // namespace ganglion::kernels
