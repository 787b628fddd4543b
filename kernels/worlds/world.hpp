// What every world shares: episodes. Its own rules are a struct with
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

// The run after an episode's last step starts the next, and ignores its action. So does the very first run.
template <class Rules>
struct StepWorld {
  In<> action;
  Table<> map;
  PerColumn<> first_state;  // in place of a random one, if given
  One<Long> key;
  One<Long> runs;
  InOut<> state;
  InOut<Long> age;  // runs of this episode so far, or 0 once it is over
  Out<> observation;
  Out<> reward;
  Out<> done;
  Out<> terminal;
  Out<> start;
  Rules rules;
  int limit;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    team.once([&] {
      float* own = &state(row, 0);
      const bool starts = age(row, 0) == 0;
      const Outcome outcome = starts ? Outcome{0, false} : rules.move(own, action(row, 0), map);
      if (starts) rules.start(own, random_bits(*key, *runs, row));
      for (int i = 0; starts && first_state && i < columns; ++i) own[i] = first_state(0, i);
      const bool ends = outcome.terminal || age(row, 0) >= limit;
      age(row, 0) = ends ? 0 : age(row, 0) + 1;
      rules.observe(own, &observation(row, 0));
      reward(row, 0) = outcome.reward;
      done(row, 0) = ends ? 1 : 0;
      terminal(row, 0) = outcome.terminal ? 1 : 0;
      start(row, 0) = starts ? 1 : 0;
    });
  }
};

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
#define GANGLION_WORLD(Rules)           \
  using Step##Rules = StepWorld<Rules>; \
  using Draw##Rules = DrawWorld<Rules>; \
  GANGLION_KERNEL(Step##Rules)          \
  GANGLION_KERNEL(Draw##Rules)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace ganglion::kernels
