// The products of a resident kernel, for the Methods in engine/compiler/resident/thread_layout.hpp. The order of
// their sums depends on the shapes alone, and not on where the operands lie. `put(row, column, total)` takes each
// result.
#pragma once

#include "kernels/core/fragments.cuh"
#include "kernels/core/resident.cuh"

namespace ganglion::kernels {

template <int Stride, bool Overwrites>
struct Result {
  float* data;

  GANGLION_INLINE void operator()(int row, int column, float total) const {
    float& sum = data[row * Stride + column];
    sum = Overwrites ? total : sum + total;
  }
};

// S has a row for each result, and a column for each of its terms.
template <class S, class A, class B, class Put>
GANGLION_INLINE void multiply_result_by_result(A a, B b, Put put) {
  if (S::passes == 1 && S::thread() / warp_lanes * warp_lanes >= S::rows * S::lanes) return;
#pragma unroll(S::groups == 1 || S::terms <= 4 ? S::passes : 1)
  for (int pass = 0; pass < S::passes; ++pass) {
    const int result = S::has_row(pass) ? S::row(pass) : 0;
    const int row = A::lines == 1 ? 0 : result / B::lines;
    const int column = result - row * B::lines;
    __builtin_assume(row < A::lines && column < B::lines);
    float total = 0;
#pragma unroll 32
    for (int term = 0; term < S::terms; ++term)
      total = fmaf(a.at(row, S::column(term)), b.at(column, S::column(term)), total);
    total = sum_over_lanes<S::lanes>(total);
    if (S::lane() == 0 && S::has_row(pass)) put(row, column, total);
  }
}

// A line past the edge reads the last, which needs no test in the loop. Its results are dropped.
template <class Side>
GANGLION_INLINE int inside(int line) {
  return line < Side::lines ? line : Side::lines - 1;
}

// Each warp takes tiles of Down × Across fragments. With `Paired`, a lane's two terms of a fragment are neighbours,
// which suits the banks when both operands lie across their depth.
template <int Down, int Across, bool Paired, bool TensorCores, int Threads, class A, class B, class Put>
GANGLION_INLINE void multiply_fragments(A a, B b, Put put) {
  constexpr int tiles_across = ceil_div(B::lines, 8 * Across);
  constexpr int tiles = ceil_div(A::lines, 16 * Down) * tiles_across;
  const int group = threadIdx.x % warp_lanes / 4;
  const int member = threadIdx.x % 4;
#pragma unroll 1
  for (Word tile = threadIdx.x % Threads / warp_lanes; tile < tiles; tile += Threads / warp_lanes) {
    const int top = tile / tiles_across * 16 * Down + group;
    const int left = tile % tiles_across * 8 * Across;
    float sums[Down][Across][4] = {};
    if constexpr (TensorCores && has_tf32) {
      const auto add_slice = [&](int first) {
        const int second = first + (Paired ? 1 : 4);
#pragma unroll
        for (int f = 0; f < Down * Across; ++f) {
          const int upper = inside<A>(top + f / Across * 16);
          const int lower = inside<A>(top + f / Across * 16 + 8);
          const int column = inside<B>(left + f % Across * 8 + group);
          add_fragment(sums[f / Across][f % Across], a.at(upper, first), a.at(lower, first), a.at(upper, second),
                       a.at(lower, second), b.at(column, first), b.at(column, second));
        }
      };
      const int own = Paired ? 2 * member : member;
#pragma unroll 4
      for (int slice = 0; slice < A::depth / 8; ++slice) {
        __builtin_assume(8 * slice + own + (Paired ? 1 : 4) < A::depth);
        add_slice(8 * slice + own);
      }
      if (A::depth % 8 != 0) add_slice(A::depth / 8 * 8 + own);
    } else {
#pragma unroll 4
      for (int k = 0; k < A::depth; ++k) {
#pragma unroll
        for (int i = 0; i < Down * Across * 4; ++i) {
          float& sum = sums[i / 4 / Across][i / 4 % Across][i % 4];
          sum = fmaf(a.at(inside<A>(top + i / 4 / Across * 16 + i % 4 / 2 * 8), k),
                     b.at(inside<B>(left + i / 4 % Across * 8 + 2 * member + i % 2), k), sum);
        }
      }
    }
#pragma unroll
    for (int i = 0; i < Down * Across * 4; ++i) {
      const int row = top + i / 4 / Across * 16 + i % 4 / 2 * 8;
      const int column = left + i / 4 % Across * 8 + 2 * member + i % 2;
      if (row < A::lines && column < B::lines) put(row, column, sums[i / 4 / Across][i / 4 % Across][i % 4]);
    }
  }
}

}  // namespace ganglion::kernels
