// What a resident kernel is made of, apart from the kernels' own bodies and its products.
#pragma once

#include "kernels/core/lane_team.cuh"
#include "kernels/core/matrix_operand.cuh"

namespace ganglion::kernels {

// `Lanes` neighbouring threads take each row, and each of `ClusterBlocks` thread blocks a share of the rows.
// A thread's elements are its slots: `terms` columns in each of `passes` rows.
template <int Rows, int Columns, int Lanes, int Threads, int ClusterBlocks>
struct ThreadLayout {
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int lanes = Lanes;
  static constexpr int threads = Threads;
  static constexpr int cluster_blocks = ClusterBlocks;
  static constexpr int share = ceil_div(Rows, ClusterBlocks);
  static constexpr int groups = Threads / Lanes;
  static constexpr int passes = ceil_div(share, groups);
  static constexpr int terms = ceil_div(Columns, Lanes);
  static constexpr int slots = passes * terms;

  GANGLION_INLINE static int thread() { return threadIdx.x % Threads; }
  GANGLION_INLINE static int lane() { return threadIdx.x % Lanes; }
  GANGLION_INLINE static int own_row(int pass) { return pass * groups + threadIdx.x % Threads / Lanes; }
  GANGLION_INLINE static int row(int pass) { return blockIdx.x % ClusterBlocks * share + own_row(pass); }
  GANGLION_INLINE static int column(int term) { return term * Lanes + lane(); }

  // The first halves of these tests are settled at compile time, for all but the last pass and term.
  GANGLION_INLINE static bool has_row(int pass) {
    return ((pass + 1) * groups <= share || own_row(pass) < share) && (Rows % ClusterBlocks == 0 || row(pass) < Rows);
  }
  GANGLION_INLINE static bool has_column(int term) { return (term + 1) * Lanes <= Columns || column(term) < Columns; }
  GANGLION_INLINE static bool has(int slot) {
    return slot < slots && has_row(slot / terms) && has_column(slot % terms);
  }

  GANGLION_INLINE static LaneTeam team() {
    const Word first = Rows == 1 ? 0 : threadIdx.x % warp_lanes / Lanes * Lanes;
    return {{}, Lanes, lane(), Lanes >= warp_lanes ? ~0U : ((1U << Lanes % warp_lanes) - 1) << first};
  }

  template <class T>
  GANGLION_INLINE static void load(T (&values)[slots], const T* from) {
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      if (has(slot)) values[slot] = from[row(slot / terms) * Columns + column(slot % terms)];
    }
  }

  template <class T>
  GANGLION_INLINE static void store(const T (&values)[slots], T* to) {
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      if (has(slot)) to[row(slot / terms) * Columns + column(slot % terms)] = values[slot];
    }
  }
};

// Named barriers, for a kernel with a producer warp.
template <int Threads>
GANGLION_INLINE void sync_with_producers() {
  asm volatile("barrier.sync 0, %0;" ::"n"(Threads) : "memory");
}

template <int Threads>
GANGLION_INLINE void sync_workers() {
  asm volatile("barrier.sync 1, %0;" ::"n"(Threads) : "memory");
}

template <class T>
GANGLION_INLINE T* in_global(void* address) {
  __builtin_assume(__isGlobal(address));
  return static_cast<T*>(address);
}

// It runs once in a launch, so one copy of its code serves every block.
template <int Threads, class T>
__device__ __noinline__ void copy_rows(const T* from, int from_pitch, T* to, int to_pitch, Word count, Word row) {
#pragma unroll 4
  for (Word i = threadIdx.x; i < count; i += Threads)
    to[i / row * to_pitch + i % row] = from[i / row * from_pitch + i % row];
}

template <int Count, class T>
GANGLION_INLINE void copy_alone(const T* from, T* to) {
#pragma unroll
  for (int i = 0; i < Count; ++i) to[i] = from[i];
}

}  // namespace ganglion::kernels
