// Parts of a fused job in which one thread block takes a row through several commands. Each has a `load` that the job
// calls at its start, so that it waits for memory once and not once for each command.
#pragma once

#include "kernels/core/matrix_operand.cuh"

namespace ganglion::kernels {

// A row on its way to shared memory.
template <int Length, int Threads>
struct StagedRow {
  static constexpr int count = ceil_div(Length, Threads);
  float values[count];

  GANGLION_INLINE void load(const float* row) {
#pragma unroll
    for (int i = 0; i < count; ++i) values[i] = index(i) < Length ? row[index(i)] : 0.0F;
  }

  GANGLION_INLINE void store(float* row) const {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      if (index(i) < Length) row[index(i)] = values[i];
    }
  }

  GANGLION_INLINE static int index(int i) { return i * Threads + threadIdx.x; }
};

// A row times a small matrix that is held in registers. `Lanes` threads share each result.
template <class B, int Lanes, int Threads>
struct ThinProduct {
  static constexpr int passes = ceil_div(B::lines, Threads / Lanes);
  static constexpr int terms = ceil_div(B::depth, Lanes);
  float weights[passes][terms];

  GANGLION_INLINE void load(B b) {
#pragma unroll
    for (int pass = 0; pass < passes; ++pass) {
#pragma unroll
      for (int term = 0; term < terms; ++term) weights[pass][term] = b.at(column(pass), depth(term));
    }
  }

  GANGLION_INLINE void multiply(const float* row, float* result, bool overwrite) const {
#pragma unroll
    for (int pass = 0; pass < passes; ++pass) {
      float total = 0;
#pragma unroll
      for (int term = 0; term < terms; ++term) {
        total = fmaf(depth(term) < B::depth ? row[depth(term)] : 0.0F, weights[pass][term], total);
      }
      total = sum_over_lanes<Lanes>(total);
      if (threadIdx.x % Lanes == 0 && column(pass) < B::lines) {
        result[column(pass)] = overwrite ? total : result[column(pass)] + total;
      }
    }
  }

  GANGLION_INLINE static int column(int pass) { return pass * (Threads / Lanes) + threadIdx.x / Lanes; }
  GANGLION_INLINE static int depth(int term) { return term * Lanes + threadIdx.x % Lanes; }
};

}  // namespace ganglion::kernels
