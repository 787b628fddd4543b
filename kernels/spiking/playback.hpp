#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// Each neuron walks along its own list of steps, so it needs no other thread. A list is sorted, and stands between a
// step that is before all others and one that is after all others.
struct PlaySpikes {
  static constexpr Long before_all = -1;
  static constexpr Long after_all = Long{1} << 62;

  One<Long> time;
  Table<Long> steps;
  In<int> first;
  In<int> count;
  InOut<int> played;  // only says where to start looking, so that one from another file does no harm
  Out<> spikes;
  int period;  // or 0

  GANGLION_INLINE void operator()(int row, int column) const {
    const Long now = period > 0 ? *time % period : *time;
    const int start = first(row, column);
    const int guess = played(row, column);
    int next = guess >= 0 && guess <= count(row, column) ? start + guess : start;
    while (steps[next - 1] >= now) --next;
    while (steps[next] < now) ++next;
    played(row, column) = next - start;
    spikes(row, column) = steps[next] == now ? 1.0F : 0.0F;
  }
};
GANGLION_KERNEL(PlaySpikes)

}  // namespace ganglion::kernels
