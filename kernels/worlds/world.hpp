// What the built-in worlds share: episodes. A world's own rules are a struct with
//   state_size and observation_size
//   void start(State, RandomBits) const
//   Outcome move(State, float action, Table<> map) const
//   void observe(State, Observation) const
//   float shade(State, Table<> map, float x, float y) const      the picture, where x and y run from 0 to 1
#pragma once

#include "kernels/core/control.hpp"
#include "kernels/core/grid.hpp"
#include "kernels/core/philox.hpp"

namespace ganglion::kernels {

struct Outcome {
  float reward;
  bool terminal;
};

GANGLION_INLINE float between(Word bits, float low, float high) { return low + (high - low) * unit_uniform(bits); }

GANGLION_INLINE bool in_box(float x, float y, float half_width, float half_height) {
  return fabsf(x) <= half_width && fabsf(y) <= half_height;
}

// A rod that rises from the origin, leaning right by `angle`.
GANGLION_INLINE bool on_rod(float x, float up, float angle, float length, float half_width) {
  return in_box(x * cosf(angle) - up * sinf(angle), x * sinf(angle) + up * cosf(angle) - length / 2, half_width,
                length / 2);
}

// An element is a whole copy of the world, so each value of its state or its observation is a view of its own.
constexpr int most_world_values = 6;

// Calls `body(index, view)` for the first `Count` views.
template <int Count, class Body, class Column>
GANGLION_INLINE void each_value(Body body, Column a, Column b, Column c, Column d, Column e, Column f) {
  static_assert(Count >= 1 && Count <= most_world_values);
  body(0, a);
  if constexpr (Count > 1) body(1, b);
  if constexpr (Count > 2) body(2, c);
  if constexpr (Count > 3) body(3, d);
  if constexpr (Count > 4) body(4, e);
  if constexpr (Count > 5) body(5, f);
}

// The run after an episode's last step starts the next, and ignores its action. So does the very first run.
template <class Rules>
struct MoveWorld {
  In<> action;
  Table<> map;
  Table<> first_state;  // in place of a random one, if given
  One<Long> key;
  One<Long> runs;
  InOut<> a, b, c, d, e, f;  // the state
  InOut<Long> age;           // runs of this episode so far, or 0 once it is over
  Out<> reward;
  Out<> done;
  Out<> terminal;
  Out<> start;
  Rules rules;
  int limit;

  GANGLION_INLINE void operator()(int row, int column) const {
    float state[Rules::state_size];  // NOLINT(*-avoid-c-arrays): NVRTC has no std::array
    each_value<Rules::state_size>([&](int i, InOut<> value) { state[i] = value(row, column); }, a, b, c, d, e, f);
    const bool starts = age(row, column) == 0;
    const Outcome outcome = starts ? Outcome{0, false} : rules.move(state, action(row, column), map);
    if (starts) rules.start(state, random_bits(*key, *runs, row));
    each_value<Rules::state_size>(
        [&](int i, InOut<> value) { value(row, column) = starts && first_state ? first_state[i] : state[i]; }, a, b, c,
        d, e, f);
    const bool ends = outcome.terminal || age(row, column) >= limit;
    age(row, column) = ends ? 0 : age(row, column) + 1;
    reward(row, column) = outcome.reward;
    done(row, column) = ends ? 1 : 0;
    terminal(row, column) = outcome.terminal ? 1 : 0;
    start(row, column) = starts ? 1 : 0;
  }
};

template <class Rules>
struct ObserveWorld {
  In<> a, b, c, d, e, f;   // the state
  Out<> u, v, w, x, y, z;  // the observation

  GANGLION_INLINE void operator()(int row, int column) const {
    float state[Rules::state_size];       // NOLINT(*-avoid-c-arrays)
    float seen[Rules::observation_size];  // NOLINT(*-avoid-c-arrays)
    each_value<Rules::state_size>([&](int i, In<> value) { state[i] = value(row, column); }, a, b, c, d, e, f);
    Rules::observe(state, seen);
    each_value<Rules::observation_size>([&](int i, Out<> value) { value(row, column) = seen[i]; }, u, v, w, x, y, z);
  }
};

// For a world of equations, which stops the run at the first action that is none of its choices.
struct CheckAction {
  In<> action;
  In<> age;
  One<Long> runs;
  InOut<Long> failed_run;
  int choices;

  GANGLION_INLINE void operator()(int row, int column) const {
    const bool fails = age(row, column) != 0 && !is_index(action(row, column), choices);
    if (fails && failed_run(row, column) == 0) failed_run(row, column) = *runs + 1;
  }
};
GANGLION_KERNEL(CheckAction)

template <class Rules>
struct DrawWorld {
  Table<> state;
  Table<> map;
  Out<> picture;
  Rules rules;
  Grid size;

  GANGLION_INLINE Grid grid() const { return size; }

  GANGLION_INLINE auto along(int row) const {
    return [=, this](int column, int /*plane*/, int y, int x) {
      picture(row, column) = rules.shade(&state[row * Rules::state_size], map,
                                         (static_cast<float>(x) + 0.5F) / static_cast<float>(size.width),
                                         (static_cast<float>(y) + 0.5F) / static_cast<float>(size.height));
    };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define GANGLION_WORLD(Rules)                 \
  using Move##Rules = MoveWorld<Rules>;       \
  using Observe##Rules = ObserveWorld<Rules>; \
  using Draw##Rules = DrawWorld<Rules>;       \
  GANGLION_KERNEL(Move##Rules)                \
  GANGLION_KERNEL(Observe##Rules)             \
  GANGLION_KERNEL(Draw##Rules)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace ganglion::kernels
