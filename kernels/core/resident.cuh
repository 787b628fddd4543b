// What a resident kernel is made of, apart from the kernels' own bodies and its products.
#pragma once

#include "kernels/core/matrix_operand.cuh"

namespace ganglion::kernels {

// The compiler moves whatever follows from a thread's index out of all loops. In a long body that is far more addresses
// than there are registers, and a spilled one takes much longer to load than to compute. `Anew` hides the index from
// it.
template <bool Anew, int Threads>
GANGLION_INLINE Word thread_index() {
  Word index = threadIdx.x;
  if constexpr (Anew) asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  return index % Threads;
}

// `Lanes` neighbouring threads take each row, and each of `Shards` thread blocks a share of the rows.
// A thread's elements are its slots: `terms` columns in each of `passes` rows.
template <int Rows, int Columns, int Lanes, int Threads, int Shards, bool Anew = false>
struct ThreadLayout {
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int lanes = Lanes;
  static constexpr int threads = Threads;
  static constexpr int share = ceil_div(Rows, Shards);
  static constexpr int groups = Threads / Lanes;
  static constexpr int passes = ceil_div(share, groups);
  static constexpr int terms = ceil_div(Columns, Lanes);
  static constexpr int slots = passes * terms;

  GANGLION_INLINE static int thread() { return thread_index<Anew, Threads>(); }
  GANGLION_INLINE static int shard() { return blockIdx.x % Shards; }
  GANGLION_INLINE static int lane() { return thread_index<Anew, Lanes>(); }
  GANGLION_INLINE static int own_row(int pass) { return pass * groups + thread_index<Anew, Threads>() / Lanes; }
  GANGLION_INLINE static int row(int pass) { return shard() * share + own_row(pass); }
  GANGLION_INLINE static int column(int term) { return term * Lanes + lane(); }

  // Of a pass or a term that exists. These are settled at compile time for all but the last, if the loop unrolls.
  GANGLION_INLINE static bool has_row(int pass) {
    return (share % groups == 0 || (pass + 1) * groups <= share || own_row(pass) < share) &&
           (Rows % Shards == 0 || row(pass) < Rows);
  }
  GANGLION_INLINE static bool has_column(int term) {
    return Columns % Lanes == 0 || (term + 1) * Lanes <= Columns || column(term) < Columns;
  }
  GANGLION_INLINE static bool has(int slot) {
    return slot < slots && has_row(slot / terms) && has_column(slot % terms);
  }

  GANGLION_INLINE static Team team() {
    const Word first = Rows == 1 ? 0 : thread_index<Anew, warp_lanes>() / Lanes * Lanes;
    return Team::of(LaneTeam{Lanes, lane(), Lanes >= warp_lanes ? ~0U : ((1U << Lanes % warp_lanes) - 1) << first});
  }

  template <class Slots, class T>
  GANGLION_INLINE static void load(Slots& values, const T* from, int row_stride, int column_stride) {
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      if (has(slot)) values[slot] = from[row(slot / terms) * row_stride + column(slot % terms) * column_stride];
    }
  }

  template <class Slots, class T>
  GANGLION_INLINE static void store(const Slots& values, T* to, int row_stride, int column_stride) {
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      if (has(slot)) to[row(slot / terms) * row_stride + column(slot % terms) * column_stride] = values[slot];
    }
  }
};

// A thread's slots in shared memory, where its registers are full.
template <class T, int Threads>
struct SharedSlots {
  T* values;

  GANGLION_INLINE T& operator[](int slot) const { return values[slot * Threads + threadIdx.x]; }
};

GANGLION_INLINE int rotated(Word index, Word period, Word shift) {
  return index % period + shift < period ? index + shift : index + shift - period;
}

// The values of a shard, of which the last ones may be short or empty.
GANGLION_INLINE int shard_size(int size, int full, int first) { return min(full, max(0, size - first)); }

// Starts to copy a turn's inputs to shared memory, where `Pitch` values hold each `Row`. A GPU before Ampere copies
// them at once.
template <int Count, int Threads, int Row = 1, int Pitch = 1>
GANGLION_INLINE void fetch(float* to, const float* from) {
#pragma unroll 8
  for (int first = 0; first < Count; first += Threads) {
    const int i = first + threadIdx.x;
    if (first + Threads > Count && i >= Count) break;
    float* const own = to + (Word(i) / Row * Pitch + Word(i) % Row);
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(Word(__cvta_generic_to_shared(own))), "l"(from + i)
                 : "memory");
#else
    *own = from[i];
#endif
  }
}

GANGLION_INLINE void end_fetches_of_turn() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

template <int LaterTurns>
GANGLION_INLINE void wait_for_fetches() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(LaterTurns) : "memory");
#endif
}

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

// The opposite of `fetch`.
template <int Count, int Threads, int Row, int Pitch>
GANGLION_INLINE void put_back(float* __restrict__ to, const float* __restrict__ from) {
#pragma unroll 8
  for (Word first = 0; first < Count; first += Threads) {
    if (const Word i = first + threadIdx.x; i < Count) to[i] = from[i / Row * Pitch + i % Row];
  }
}

template <int Count, int Threads>
GANGLION_INLINE void clear_floats(float* values) {
  for (int i = threadIdx.x; i < Count; i += Threads) values[i] = 0;
}

template <int Count, class T>
GANGLION_INLINE void copy_alone(const T* from, T* to) {
#pragma unroll
  for (int i = 0; i < Count; ++i) to[i] = from[i];
}

}  // namespace ganglion::kernels
