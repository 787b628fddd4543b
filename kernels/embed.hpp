#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// An index that is no symbol gives NaN.
struct LookUp {
  In<> index;
  Table<> table;
  Out<> output;
  int symbols;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float chosen = index(row, 0);
    const bool known = is_index(chosen, symbols);
    const int first = known ? static_cast<int>(chosen) * columns : 0;
    team.each(columns, [&](int i) { output(row, i) = known ? table[first + i] : not_a_number(); });
  }
};
GANGLION_KERNEL(LookUp)

// Each launched row is a symbol, which gathers its own gradient: scattering would need atomic additions.
struct LookUpBackward {
  Table<> indices;
  Table<> output_delta;
  Sum<> table_delta;
  int uses;

  GANGLION_INLINE void operator()(Team team, int symbol, int columns) const {
    const auto is_mine = [&](int use) { return indices[use] == static_cast<float>(symbol); };
    team.each(columns, [&](int i) { table_delta.add(symbol, i, 0); });
    float left = team.sum(uses, [&](int use) { return is_mine(use) ? 1.0F : 0.0F; });
    for (int use = 0; use < uses && left > 0; ++use) {
      if (!is_mine(use)) continue;
      team.each(columns, [&](int i) { table_delta(symbol, i) += output_delta[use * columns + i]; });
      left -= 1;
    }
  }
};
GANGLION_KERNEL(LookUpBackward)

}  // namespace ganglion::kernels
