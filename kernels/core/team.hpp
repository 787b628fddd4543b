// The workers that share one row: a thread block or a part of a warp on the GPU, the lanes of a vector on the CPU.
// The order of a sum depends only on its length, so fusion never changes a result.
#pragma once

#include "kernels/core/portable.hpp"

#ifdef __CUDACC__
#include "kernels/core/lane_team.cuh"
#include "kernels/core/reductions.cuh"
#endif

namespace ganglion::kernels {

constexpr int block_threads = 256;  // of the precompiled kernels, and of a fused job unless it says otherwise
constexpr int warp_lanes = 32;

// How the values of a line become one.
enum class Reducer { other, sum, max, argmax };

#ifdef __CUDACC__

// Its size and its kind are constants wherever a team is made, so only one side of each test is compiled.
struct Team : Reductions<Team> {
  int threads = block_threads;
  LaneTeam part{};  // of a warp, which takes the thread block's place if it has lanes

  GANGLION_INLINE static Team of(int threads) { return {{}, threads}; }
  GANGLION_INLINE static Team of(LaneTeam part) { return {{}, part.lanes, part}; }

  template <class Body>
  GANGLION_INLINE void each(int count, Body body) const {
    if (part.lanes > 0) return part.each(count, body);
#pragma unroll 4
    for (int first = 0; first < count; first += threads) {
      if (const int i = first + threadIdx.x; i < count) body(i);
    }
  }

  template <class Body>
  GANGLION_INLINE void once(Body body) const {
    if (part.lanes > 0) return part.once(body);
    if (threadIdx.x != 0) return;
    // Without it, ptxas lets every thread load what the body overwrites, and racecheck reports that.
    __syncwarp(1);
    body();
  }

  GANGLION_INLINE void wait() const { part.lanes > 0 ? part.wait() : __syncthreads(); }

 private:
  friend Reductions<Team>;

  static constexpr int most_warps = 32;

  template <class Term, class Join>
  GANGLION_INLINE float reduce(int count, float value, Term term, Join join) const {
    if (part.lanes > 0) return part.reduce(count, value, term, join);
    // Every warp reduces a short row for itself, which is quicker than two barriers.
    const bool short_row = count <= 2 * warp_lanes;
    const int workers = short_row ? warp_lanes : threads;
#pragma unroll 4
    for (int first = 0; first < count; first += workers) {
      if (const int i = first + threadIdx.x % workers; i < count) value = join(value, term(i));
    }
#pragma unroll
    for (int gap = warp_lanes / 2; gap > 0; gap /= 2) value = join(value, __shfl_xor_sync(~0U, value, gap));
    if (short_row) return value;

    float* partial = partials();
    if (threadIdx.x % warp_lanes == 0) partial[threadIdx.x / warp_lanes] = value;
    __syncthreads();
    value = partial[0];
#pragma unroll
    for (int warp = 1; warp < threads / warp_lanes; ++warp) value = join(value, partial[warp]);
    __syncthreads();
    return value;
  }

  GANGLION_INLINE static float* partials() {
    __shared__ float values[most_warps];
    return values;
  }
};

#else

// NOLINTBEGIN(readability-convert-member-functions-to-static): kernels call both teams alike
struct Team {
  template <class Body>
  GANGLION_INLINE void each(int count, Body body) const {
#pragma GCC ivdep
    for (int i = 0; i < count; ++i) body(i);
  }

  template <class Body>
  GANGLION_INLINE void once(Body body) const {
    body();
  }

  GANGLION_INLINE void wait() const {}

  // In runs, because the rounding of one chain of floats grows with its length.
  template <class Term>
  GANGLION_INLINE float sum(int count, Term term) const {
    constexpr int longest_run = 256;
    double total = 0;
    for (int first = 0, end = 0; first < count; first = end) {
      end = count - first > longest_run ? first + longest_run : count;
      float run = 0;
#pragma omp simd reduction(+ : run)
      for (int i = first; i < end; ++i) run += term(i);
      total += run;
    }
    return static_cast<float>(total);
  }

  template <class Term>
  GANGLION_INLINE float sum(int outer, int inner, Term term) const {
    if (inner == 1) return sum(outer, [&](int i) { return term(i, 0); });
    double total = 0;
    for (int i = 0; i < outer; ++i) total += sum(inner, [&](int j) { return term(i, j); });
    return static_cast<float>(total);
  }

  template <class Term>
  GANGLION_INLINE float max(int count, Term term) const {
    float top = lowest_float;
#pragma omp simd reduction(max : top)
    for (int i = 0; i < count; ++i) top = at_least(top, term(i));
    return top;
  }
};
// NOLINTEND(readability-convert-member-functions-to-static)

#endif

}  // namespace ganglion::kernels
