// A Reduce in a resident kernel. S is the thread layout of its matrix, and T is float for a sum or the key of a
// RankedValue for a maximum. `add(total, pass, term, row, column)` takes in one slot. All `copies` threads that end up
// with a total call `put(index, total, copy, copies)`, where the index counts results, or partial results if several
// warps have shared each. Slots may be read past the matrix's edges, and memory may not.
#pragma once

#include "kernels/core/partials.hpp"
#include "kernels/core/resident.cuh"

namespace ganglion::kernels {

GANGLION_INLINE float join(float a, float b) { return a + b; }
GANGLION_INLINE Long join(Long a, Long b) { return a > b ? a : b; }

template <class T>
constexpr T empty_total = 0;
template <>
inline constexpr Long empty_total<Long> = RankedValue::lowest;

// Joins each of `Count` values over the lanes in about as many shuffles. Lane l gets that of value l / (Lanes / Count).
template <int Lanes, class T, int Count>
GANGLION_INLINE T join_each_over_lanes(const T (&values)[Count]) {
  if constexpr (Count == 1) {
    T total = values[0];
#pragma unroll
    for (int gap = Lanes / 2; gap > 0; gap /= 2) total = join(total, __shfl_xor_sync(~0U, total, gap));
    return total;
  } else {
    const bool is_upper = (threadIdx.x & Lanes / 2) != 0;
    T half[Count / 2];
#pragma unroll
    for (int i = 0; i < Count / 2; ++i) {
      const T other = __shfl_xor_sync(~0U, is_upper ? values[i] : values[i + Count / 2], Lanes / 2);
      half[i] = join(is_upper ? values[i + Count / 2] : values[i], other);
    }
    return join_each_over_lanes<Lanes / 2>(half);
  }
}

template <class S, class T, bool InSlots, class Add, class Put>
GANGLION_INLINE void reduce_rows(Add add, Put put) {
  constexpr int lanes = S::lanes < warp_lanes ? S::lanes : warp_lanes;
  constexpr int wanted = S::passes > 8 ? 16 : S::passes > 4 ? 8 : S::passes > 2 ? 4 : S::passes;
  constexpr int batch = wanted < lanes ? wanted : lanes;
  constexpr int copies = lanes / batch;
  constexpr int chains = batch < 4 && S::terms >= 8 ? 4 / batch : 1;  // so that four sums are always in flight
  if (S::passes == 1 && S::thread() / warp_lanes * warp_lanes >= S::share * S::lanes) return;
  const int top = S::row(0);
  const int left = S::column(0);
#pragma unroll(InSlots ? S::passes : 1)
  for (int first = 0; first < S::passes; first += batch) {
    T totals[chains][batch];
#pragma unroll
    for (int i = 0; i < chains * batch; ++i) totals[i / batch][i % batch] = empty_total<T>;
#pragma unroll(InSlots ? S::terms : 8 / chains)
    for (int start = 0; start < S::terms; start += chains) {
#pragma unroll
      for (int i = 0; i < chains * batch; ++i) {
        const int term = start + i / batch;
        const int pass = first + i % batch;
        T& total = totals[i / batch][i % batch];
        if (pass < S::passes && term < S::terms && S::has_column(term) && (InSlots || S::has_row(pass)))
          total = add(total, pass, term, top + pass * S::groups, left + term * S::lanes);
      }
    }
#pragma unroll
    for (int i = batch; i < chains * batch; ++i)
      totals[0][i % batch] = join(totals[0][i % batch], totals[i / batch][i % batch]);
    const T total = join_each_over_lanes<lanes>(totals[0]);
    const int pass = first + S::lane() % lanes / copies;
    if (S::own_row(pass) < S::share && S::row(pass) < S::rows)
      put(S::row(pass) * (S::lanes / lanes) + S::lane() / lanes, total, S::lane() % copies, copies);
  }
}

template <class S, class T, bool InSlots, class Add, class Put>
GANGLION_INLINE void reduce_columns(Add add, Put put) {
  constexpr int together = S::lanes < warp_lanes ? warp_lanes : S::lanes;
  const int partial = S::shard() * (S::threads / together) + S::thread() / together;
  const int top = S::row(0);
  const int left = S::column(0);
#pragma unroll(InSlots ? S::terms : 4)
  for (int term = 0; term < S::terms; ++term) {
    T total = empty_total<T>;
#pragma unroll(InSlots ? S::passes : 8)
    for (int pass = 0; pass < S::passes; ++pass) {
      if (S::has_row(pass) && (InSlots || S::has_column(term)))
        total = add(total, pass, term, top + pass * S::groups, left + term * S::lanes);
    }
#pragma unroll
    for (int gap = warp_lanes / 2; gap >= S::lanes; gap /= 2) total = join(total, __shfl_xor_sync(~0U, total, gap));
    if (S::has_column(term))
      put(partial * S::columns + S::column(term), total, S::thread() % together / S::lanes, together / S::lanes);
  }
}

}  // namespace ganglion::kernels
