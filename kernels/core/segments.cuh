// How a warp shares out work of uneven sizes. Each lane brings a segment of any length, such as the synapses of one
// spike. The segments are laid end to end, and every lane takes every 32nd item, so that none is idle.
#pragma once

#include "kernels/core/team.hpp"

namespace ganglion::kernels {

// Only the first `Lanes` lanes have items. All lanes of the warp call each function together.
template <int Lanes = warp_lanes>
struct Segments {
  int end;    // of this lane's items
  int total;  // of all

  GANGLION_INLINE explicit Segments(int count) : end(count) {
#pragma unroll
    for (int gap = 1; gap < Lanes; gap *= 2) {
      const int before = __shfl_up_sync(~0U, end, gap);
      if (static_cast<int>(threadIdx.x % warp_lanes) >= gap) end += before;
    }
    total = __shfl_sync(~0U, end, Lanes - 1);
  }

  GANGLION_INLINE int owner(int item) const {
    int lane = 0;
#pragma unroll
    for (int gap = Lanes / 2; gap > 0; gap /= 2) lane += __shfl_sync(~0U, end, lane + gap - 1) <= item ? gap : 0;
    return lane;
  }
};

// The places from `first` to `end` of some table, which an event with a value and a tag sets off.
struct Segment {
  int first;
  int end;
  float value;
  int tag;
};

// Calls `use(load(place), value, tag)` for each place of each lane's segment. A lane starts `Together` loads before it
// waits for one.
template <int Together, class Load, class Use>
GANGLION_INLINE void each_place(Segment own, Load load, Use use) {
  const Segments<> segments(own.end - own.first);
  for (int first = threadIdx.x % warp_lanes; first - static_cast<int>(threadIdx.x % warp_lanes) < segments.total;
       first += Together * warp_lanes) {
    decltype(load(0)) loaded[Together] = {};
    int owners[Together];
#pragma unroll
    for (int i = 0; i < Together; ++i) owners[i] = segments.owner(first + i * warp_lanes);
#pragma unroll
    for (int i = 0; i < Together; ++i) {
      const int item = first + i * warp_lanes;
      const int place = __shfl_sync(~0U, own.end - segments.end, owners[i]) + item;
      if (item < segments.total) loaded[i] = load(place);
    }
    float values[Together];
    int tags[Together];
#pragma unroll
    for (int i = 0; i < Together; ++i) {
      values[i] = __shfl_sync(~0U, own.value, owners[i]);
      tags[i] = __shfl_sync(~0U, own.tag, owners[i]);
    }
#pragma unroll
    for (int i = 0; i < Together; ++i) {
      if (first + i * warp_lanes < segments.total) use(loaded[i], values[i], tags[i]);
    }
    __syncwarp();
  }
}

}  // namespace ganglion::kernels
