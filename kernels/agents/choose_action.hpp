#pragma once

#include "kernels/core/control.hpp"
#include "kernels/core/philox.hpp"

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

// The best action, or with the chance of exploration any. Equals are chosen among at random.
struct ChooseAction {
  In<> values;
  One<Long> key;
  One<Long> runs;
  One<> exploration;
  Out<> action;
  int rows;
  In<> legal;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const bool explores = exploration && unit_uniform(random_bits(*key, *runs, row).y) < *exploration;
    const auto is_legal = [&](int i) { return !legal || is_raised(legal(row, i)); };
    const float top = team.max(
        columns, [&](int i) { return is_nan(values(row, i)) || !is_legal(i) ? lowest_float : values(row, i); });
    const float chosen = best_index(team, columns, [&](int i) {
      const float lot = unit_uniform(random_bits(*key, *runs, static_cast<Long>(i) * rows + row).x);
      return is_legal(i) && (explores || values(row, i) == top) ? lot : lowest_float;
    });
    team.once([&] { action(row, 0) = chosen; });
  }
};
GANGLION_KERNEL(ChooseAction)

}  // namespace ganglion::kernels
