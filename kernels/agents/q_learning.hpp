#pragma once

#include "kernels/agents/choose_action.hpp"
#include "kernels/core/control.hpp"

namespace ganglion::kernels {

// NaN for every action but the one taken, which a loss then leaves alone.
struct QTarget {
  In<> next_values;
  In<> chooser;  // the values by which the next action is picked
  In<> action;
  In<> reward;
  In<> terminal;
  Out<> target;
  float discount;
  In<> legal;
  In<> opponent;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float best = best_index(
        team, columns, [&](int i) { return !legal || is_raised(legal(row, i)) ? chooser(row, i) : lowest_float; });
    const float factor = opponent && is_raised(opponent(row, 0)) ? -discount : discount;
    const bool can_move = !legal || is_raised(team.max(columns, [&](int i) { return legal(row, i); }));
    const float future = is_raised(terminal(row, 0)) || !can_move ? 0
                         : is_nan(best)                           ? best
                                                                  : next_values(row, static_cast<int>(best));
    // A loss would pass over a NaN here too, whereas an infinity stops the run.
    const float sum = reward(row, 0) + factor * future;
    const float worth = is_nan(sum) ? float_of(0x7F800000U) : sum;
    team.each(columns,
              [&](int i) { target(row, i) = static_cast<float>(i) == action(row, 0) ? worth : not_a_number(); });
  }
};
GANGLION_KERNEL(QTarget)

// What one step teaches a table of values. A lesson is the entry that was tried or -1, its error, and what the older
// traces are multiplied by: nothing after a step that was not greedy, as in Watkins's rule.
struct TemporalDifference {
  Table<> table;
  In<> state;
  In<> action;
  In<> reward;
  In<> terminal;
  In<> start;
  InOut<> last_state;
  Out<> lesson;
  int states;
  float discount;
  float lambda;

  GANGLION_INLINE void operator()(Team team, int row, int actions) const {
    team.once([&] {
      const float from = last_state(row, 0);
      const float to = last_state(row, 0) = state(row, 0);
      lesson(row, 0) = -1;
      lesson(row, 1) = lesson(row, 2) = 0;
      if (is_raised(start(row, 0)) || !is_index(from, states) || !is_index(to, states) ||
          !is_index(action(row, 0), actions))
        return;
      const int tried = static_cast<int>(from) * actions + static_cast<int>(action(row, 0));
      lesson(row, 0) = static_cast<float>(tried);
      lesson(row, 1) = reward(row, 0) + (is_raised(terminal(row, 0)) ? 0 : discount * best(to, actions)) - table[tried];
      lesson(row, 2) = table[tried] == best(from, actions) ? discount * lambda : 0;
    });
  }

  GANGLION_INLINE float best(float of_state, int actions) const {
    float top = lowest_float;
    for (int i = 0; i < actions; ++i) top = at_least(top, table[static_cast<int>(of_state) * actions + i]);
    return top;
  }
};
GANGLION_KERNEL(TemporalDifference)

// One launched row over the whole table. Each copy of the world has its own replacing traces.
struct UpdateTable {
  Table<> lessons;
  Store<> traces;
  InOut<> table;
  int entries;
  int copies;
  float rate;

  GANGLION_INLINE void operator()(int row, int entry) const {
    float change = 0;
    for (int copy = 0; copy < copies; ++copy) {
      float& trace = traces[static_cast<Long>(copy) * entries + entry];
      trace = static_cast<float>(entry) == lessons[3 * copy] ? 1 : trace * lessons[3 * copy + 2];
      change += trace * lessons[3 * copy + 1];
    }
    table(row, entry) += rate * change / static_cast<float>(copies);
  }
};
GANGLION_KERNEL(UpdateTable)

}  // namespace ganglion::kernels
