// Kernels that pick an index for each row.
#pragma once

#include "kernels/core/kernel.hpp"
#include "kernels/data/philox.hpp"

namespace ganglion::kernels {

// The first index with the largest score, or NaN if no score is a finite number.
template <class Score>
GANGLION_INLINE float best_index(Team team, int count, Score score) {
  const auto known = [&](int i) {
    const float value = score(i);
    return is_nan(value) ? lowest_float : value;
  };
  const float top = team.max(count, known);
  const float first = -team.max(count, [&](int i) { return known(i) == top ? -static_cast<float>(i) : lowest_float; });
  return top > lowest_float ? first : not_a_number();
}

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

// The best action, or with the chance of exploration any. Equals are chosen among at random.
struct ChooseAction {
  In<> values;
  One<Long> key;
  One<Long> runs;
  One<> exploration;
  Out<> action;
  int rows;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const bool explores = exploration && unit_uniform(random_bits(*key, *runs, row).y) < *exploration;
    const float top = team.max(columns, [&](int i) { return is_nan(values(row, i)) ? lowest_float : values(row, i); });
    const float chosen = best_index(team, columns, [&](int i) {
      const float lot = unit_uniform(random_bits(*key, *runs, static_cast<Long>(i) * rows + row).x);
      return explores || values(row, i) == top ? lot : lowest_float;
    });
    team.once([&] { action(row, 0) = chosen; });
  }
};
GANGLION_KERNEL(ChooseAction)

// The codes of a prompt, one for each run, and after them the input.
struct Recite {
  Table<> prompt;
  One<Long> runs;
  In<> input;
  Out<> output;
  int length;

  GANGLION_INLINE void operator()(int row, int column) const {
    output(row, column) = *runs < length ? prompt[*runs] : input(row, column);
  }
};
GANGLION_KERNEL(Recite)

}  // namespace ganglion::kernels
