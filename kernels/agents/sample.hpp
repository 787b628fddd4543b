#pragma once

#include "kernels/core/kernel.hpp"
#include "kernels/core/philox.hpp"

namespace ganglion::kernels {

// The largest of the scores plus Gumbel noise is a draw from their softmax.
struct PerturbScores {
  In<> scores;
  One<Long> key;
  One<Long> runs;
  Out<> perturbed;
  int columns;
  int are_probabilities;
  float temperature;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float uniform = at_least(unit_uniform(random_bits(*key, *runs, row * columns + column).x), 0x1p-25F);
    const float score = are_probabilities != 0 ? logf(scores(row, column)) : scores(row, column);
    perturbed(row, column) = score - temperature * logf(-logf(uniform));
  }
};
GANGLION_KERNEL(PerturbScores)

}  // namespace ganglion::kernels
