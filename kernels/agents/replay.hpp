// A ring of transitions. Each is an observation, the next one, the action, the reward and the terminal flag,
// and where they can change, the legal actions and the opponent's flag.
#pragma once

#include "kernels/core/control.hpp"
#include "kernels/core/philox.hpp"

namespace ganglion::kernels {

// Storing goes by this copy, so that counting need not wait for it.
struct NoteStored {
  In<Long> stored;
  Out<Long> before;

  GANGLION_INLINE void operator()(int row, int column) const { before(row, column) = stored(row, column); }
};
GANGLION_KERNEL(NoteStored)

// For each copy, the transitions of the copies before it. One launched row, whose workers each take a part of them.
struct PlaceTransitions {
  In<> start;
  Out<int> before_part;
  Out<int> ahead;
  int parts;

  GANGLION_INLINE void operator()(Team team, int row, int copies) const {
    const int length = (copies + parts - 1) / parts;
    const auto count_from = [&](int part, int count) {
      for (int i = part * length; i < (part + 1) * length && i < copies; ++i) {
        ahead(row, i) = count;
        count += is_raised(start(row, i)) ? 0 : 1;
      }
      return count;
    };
    team.each(parts, [&](int part) { before_part(row, part) = count_from(part, 0); });
    team.wait();
    team.once([&] {
      for (int part = 0, count = 0; part < parts; ++part) {
        const int own = before_part(row, part);
        before_part(row, part) = count;
        count += own;
      }
    });
    team.wait();
    team.each(parts, [&](int part) { count_from(part, before_part(row, part)); });
  }
};
GANGLION_KERNEL(PlaceTransitions)

// A row that starts an episode has no transition, and the others close ranks.
struct StoreTransitions {
  In<> observation;
  In<> action;
  In<> reward;
  In<> terminal;
  Table<> start;
  In<int> ahead;  // if empty, each row counts for itself
  One<Long> stored;
  InOut<> last_observation;
  Store<> ring;
  int action_width;
  int capacity;
  In<> legal;
  In<> opponent;
  int legal_width;
  int width;  // of the ring

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const int place = ahead ? ahead(row, 0)
                            : static_cast<int>(team.sum(row, [&](int i) { return is_raised(start[i]) ? 0.0F : 1.0F; }));
    const Long first = (*stored + place) % capacity * width;
    const bool keeps = !is_raised(start[row]);
    team.each(columns, [&](int i) {
      if (keeps) ring[first + i] = last_observation(row, i);
      if (keeps) ring[first + columns + i] = observation(row, i);
      last_observation(row, i) = observation(row, i);
    });
    if (!keeps) return;
    team.each(action_width, [&](int i) { ring[first + 2 * columns + i] = action(row, i); });
    team.each(legal_width, [&](int i) { ring[first + 2 * columns + action_width + 2 + i] = legal(row, i); });
    team.once([&] {
      if (opponent) ring[first + width - 1] = opponent(row, 0);
      ring[first + 2 * columns + action_width] = reward(row, 0);
      ring[first + 2 * columns + action_width + 1] = terminal(row, 0);
    });
  }
};
GANGLION_KERNEL(StoreTransitions)

struct CountTransitions {
  In<> start;
  InOut<Long> stored;
  Out<> ready;
  int enough;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float added = team.sum(columns, [&](int i) { return is_raised(start(row, i)) ? 0.0F : 1.0F; });
    team.once([&] { ready(row, 0) = (stored(row, 0) += static_cast<int>(added)) >= enough ? 1 : 0; });
  }
};
GANGLION_KERNEL(CountTransitions)

// One part of a random transition for each row. Every part of a run draws the same ones.
struct SampleTransitions {
  Table<> ring;
  One<Long> stored;
  One<Long> key;
  One<Long> runs;
  Out<> output;
  int first;
  int width;
  int capacity;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const Long slot =
        random_below(random_bits(*key, *runs, row).x, *stored < capacity ? static_cast<int>(*stored) : capacity);
    team.each(columns, [&](int i) { output(row, i) = ring[slot * width + first + i]; });
  }
};
GANGLION_KERNEL(SampleTransitions)

}  // namespace ganglion::kernels
