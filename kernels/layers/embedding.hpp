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

// Links the uses of each symbol into a list, in their order, which ends with `uses`. Clearing `first` would cost the
// vocabulary, so an entry counts only if the use that it names has that symbol, as in a sparse set.
// The launched rows, a power of two, share out the symbols by their low bits.
struct LinkUses {
  Table<> indices;
  Store<int> first;  // for each symbol
  Store<int> next;   // for each use
  int symbols;
  int uses;
  int rows;

  GANGLION_INLINE void operator()(Team team, int row, int /*columns*/) const {
    team.once([&] {
      for (int use = uses - 1; use >= 0; --use) {
        const float index = indices[use];
        if (!is_index(index, symbols) || (static_cast<int>(index) & (rows - 1)) != row) continue;
        int& head = first[static_cast<int>(index)];
        next[use] = head > use && head < uses && indices[head] == index ? head : uses;
        head = use;
      }
    });
  }
};
GANGLION_KERNEL(LinkUses)

// LookUpBackward without the search.
struct LookUpBackwardLinked {
  Table<> indices;
  Table<int> first;
  Table<int> next;
  Table<> output_delta;
  Sum<> table_delta;
  int uses;

  GANGLION_INLINE void operator()(Team team, int symbol, int columns) const {
    team.each(columns, [&](int i) { table_delta.add(symbol, i, 0); });
    const int head = first[symbol];
    if (head < 0 || head >= uses || indices[head] != static_cast<float>(symbol)) return;
    for (int use = head; use < uses; use = next[use])
      team.each(columns, [&](int i) { table_delta(symbol, i) += output_delta[use * columns + i]; });
  }
};
GANGLION_KERNEL(LookUpBackwardLinked)

// Plain SGD on the used rows of a table. Each launched row is a use, and a symbol's first does the work of all.
struct DescendUsedRows {
  Table<> indices;
  Table<int> first;
  Table<int> next;
  Table<> output_delta;
  One<> rate;
  Out<> gradient;
  Store<> table;
  int symbols;
  int uses;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    team.each(columns, [&](int i) { gradient(row, i) = 0; });
    if (!is_index(indices[row], symbols)) return;
    const auto symbol = static_cast<int>(indices[row]);
    if (first[symbol] != row) return;
    for (int use = row; use < uses; use = next[use])
      team.each(columns, [&](int i) { gradient(row, i) += output_delta[use * columns + i]; });
    team.each(columns, [&](int i) { table[symbol * columns + i] -= *rate * gradient(row, i); });
  }
};
GANGLION_KERNEL(DescendUsedRows)

}  // namespace ganglion::kernels
