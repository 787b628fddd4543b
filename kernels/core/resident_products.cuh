// The products of a resident kernel, for the Methods in engine/compiler/resident/thread_layout.hpp. The order of
// their sums depends on the shapes alone, and not on where the operands lie.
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
template <class Side, int Tile>
GANGLION_INLINE int inside(int line) {
  const int within = Side::lines % Tile == 0 || line < Side::lines ? line : Side::lines - 1;
  __builtin_assume(within < Side::lines);
  return within;
}

// Each warp takes tiles of Down × Across fragments, and a thread's slots are its results in one of them. With `Paired`,
// a lane's two terms of a fragment are neighbours, which suits the banks when both operands lie across their depth.
template <int Down, int Across, bool Paired, bool TensorCores, bool RoundsQuickly, int Threads, bool Anew, class A,
          class B>
struct Fragments {
  static constexpr int tiles_across = ceil_div(B::lines, 8 * Across);
  static constexpr int tiles = ceil_div(A::lines, 16 * Down) * tiles_across;
  static constexpr int warps = Threads / warp_lanes;
  static constexpr int turns = ceil_div(tiles, warps);
  static constexpr int slots = Down * Across * 4;

  Word lane;
  int top;
  int left;
  float sums[Down][Across][4];

  GANGLION_INLINE static Word tile(int turn) { return turn * warps + thread_index<Anew, Threads>() / warp_lanes; }
  GANGLION_INLINE static bool has_tile(int turn) { return tiles % warps == 0 || tile(turn) < tiles; }
  GANGLION_INLINE int group() const { return lane / 4; }
  GANGLION_INLINE int member() const { return lane % 4; }
  GANGLION_INLINE static constexpr int down(int slot) { return slot / 4 / Across * 16 + slot % 4 / 2 * 8; }

  GANGLION_INLINE static constexpr int across(int slot) { return slot / 4 % Across * 8 + slot % 2; }
  GANGLION_INLINE static constexpr bool may_have(int slot) { return down(slot) < A::lines && across(slot) < B::lines; }

  GANGLION_INLINE int row(int slot) const { return inside<A, 16 * Down>(top + down(slot)); }
  GANGLION_INLINE int column(int slot) const { return inside<B, 8 * Across>(left + across(slot) + 2 * member()); }
  GANGLION_INLINE float& sum(int slot) { return sums[slot / 4 / Across][slot / 4 % Across][slot % 4]; }

  GANGLION_INLINE bool has(int slot) const {
    return (A::lines % (16 * Down) == 0 || top + down(slot) < A::lines) &&
           (B::lines % (8 * Across) == 0 || left + across(slot) + 2 * member() < B::lines);
  }

  GANGLION_INLINE void add_slice(A a, B b, int first) {
    const int second = first + (Paired ? 1 : 4);
#pragma unroll
    for (int f = 0; f < Down * Across; ++f) {
      const int upper = inside<A, 16 * Down>(top + f / Across * 16);
      const int lower = inside<A, 16 * Down>(top + f / Across * 16 + 8);
      const int line = inside<B, 8 * Across>(left + f % Across * 8 + group());
      add_fragment<RoundsQuickly>(sums[f / Across][f % Across], a.at(upper, first), a.at(lower, first),
                                  a.at(upper, second), a.at(lower, second), b.at(line, first), b.at(line, second));
    }
  }

  GANGLION_INLINE void multiply(A a, B b, int turn) {
    const Word number = tile(turn);
    lane = thread_index<Anew, warp_lanes>();
    top = number / tiles_across * 16 * Down + group();
    left = number % tiles_across * 8 * Across;
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) sum(slot) = 0;
    if constexpr (TensorCores && has_tf32) {
      const int own = Paired ? 2 * member() : member();
      // One fragment has nothing else to do while it waits for its loads. A kernel of tiles is faster with less code.
#pragma unroll(Down* Across == 1 && (Anew || !RoundsQuickly) ? 8 : 4)
      for (int slice = 0; slice < A::depth / 8; ++slice) {
        __builtin_assume(8 * slice + own + (Paired ? 1 : 4) < A::depth);
        add_slice(a, b, 8 * slice + own);
      }
      if (A::depth % 8 != 0) add_slice(a, b, A::depth / 8 * 8 + own);
    } else {
#pragma unroll 4
      for (int k = 0; k < A::depth; ++k) {
#pragma unroll
        for (int slot = 0; slot < slots; ++slot) sum(slot) = fmaf(a.at(row(slot), k), b.at(column(slot), k), sum(slot));
      }
    }
  }
};

}  // namespace ganglion::kernels
