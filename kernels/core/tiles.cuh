// How the thread blocks of a fused job share its elements. A thread holds up to `count` of them, and where the job
// starts with a product, `multiply` makes `result` ready for each. A MatrixTile needs a barrier between the two.
#pragma once

#include "kernels/core/fragments.cuh"
#include "kernels/core/matrix_operand.cuh"

namespace ganglion::kernels {

template <int Rows, int Columns, int Count, int Threads>
struct ElementTile {
  static constexpr int count = Count;
  Word block;

  GANGLION_INLINE Word index(int e) const { return (block * Count + e) * Threads + threadIdx.x; }
  GANGLION_INLINE bool has(int e) const { return index(e) < Word(Rows) * Columns; }
  GANGLION_INLINE int row(int e) const { return index(e) / Columns; }
  GANGLION_INLINE int column(int e) const { return index(e) % Columns; }
};

// The same for `Span` neighbouring elements in each thread block.
template <int Rows, int Columns, int Span, int Threads>
struct SpanTile {
  static constexpr int count = (Span + Threads - 1) / Threads;
  Word block;

  GANGLION_INLINE Word place(int e) const { return e * Threads + threadIdx.x; }
  GANGLION_INLINE Word index(int e) const { return block * Span + place(e); }
  GANGLION_INLINE bool has(int e) const { return place(e) < Span && index(e) < Word(Rows) * Columns; }
  GANGLION_INLINE int row(int e) const { return index(e) / Columns; }
  GANGLION_INLINE int column(int e) const { return index(e) % Columns; }
};

// A product of one row. `Lanes` threads share each result.
template <class A, class B, int Lanes, int Threads>
struct VectorTile {
  static constexpr int count = 1;
  Word block;
  float total;

  GANGLION_INLINE bool has(int) const { return threadIdx.x % Lanes == 0 && column(0) < B::lines; }
  GANGLION_INLINE int row(int) const { return 0; }
  GANGLION_INLINE int column(int) const { return block * (Threads / Lanes) + threadIdx.x / Lanes; }
  GANGLION_INLINE float result(int, const float*) const { return total; }

  GANGLION_INLINE void multiply(A a, B b, float*) {
    total = 0;
#pragma unroll 8
    for (int i = 0; i < ceil_div(A::depth, 4 * Lanes); ++i) {
      const int k = (i * Lanes + threadIdx.x % Lanes) * 4;
      const float4 x = a.four(0, k);
      const float4 y = b.four(column(0), k);
      total = fmaf(x.w, y.w, fmaf(x.z, y.z, fmaf(x.y, y.y, fmaf(x.x, y.x, total))));
    }
    total = sum_over_lanes<Lanes>(total);
  }
};

// Each warp takes Down × Across fragments of 16 × 8 results. Warps left over split the depth, which keeps a small
// product's chain of loads short. Operands go straight from memory to registers, as none is used often enough to stage.
// A tile that `IsOneOfMany` on its multiprocessor waits less, so it saves registers and instructions instead.
// `InPairs`, each float of the operands is really two values in bf16.
template <class A, class B, int WarpsDown, int WarpsAcross, int Down, int Across, bool TensorCores, int Threads,
          bool IsOneOfMany = false, bool InPairs = false>
struct MatrixTile {
  static constexpr int rows = 16 * Down * WarpsDown;
  static constexpr int columns = 8 * Across * WarpsAcross;
  static constexpr int count = ceil_div(rows * columns, Threads);
  static constexpr int splits = Threads / warp_lanes / (WarpsDown * WarpsAcross);
  static constexpr int pitch = columns + 8;  // spreads a fragment over the banks of shared memory
  Word block;

  GANGLION_INLINE int first_row() const { return block / ceil_div(B::lines, columns) * rows; }
  GANGLION_INLINE int first_column() const { return block % ceil_div(B::lines, columns) * columns; }
  GANGLION_INLINE Word place(int e) const { return e * Threads + threadIdx.x; }
  GANGLION_INLINE int row(int e) const { return first_row() + place(e) / columns; }
  GANGLION_INLINE int column(int e) const { return first_column() + place(e) % columns; }
  GANGLION_INLINE bool has(int e) const {
    return place(e) < rows * columns && row(e) < A::lines && column(e) < B::lines;
  }

  GANGLION_INLINE float result(int e, const float* shared) const {
    const float* partial = shared + place(e) / columns * pitch + place(e) % columns;
    float total = partial[0];
#pragma unroll
    for (int split = 1; split < splits; ++split) total += partial[split * rows * pitch];
    return total;
  }

  GANGLION_INLINE void multiply(A a, B b, float* shared) const {
    const int warp = threadIdx.x / warp_lanes;
    const int split = warp / (WarpsDown * WarpsAcross);
    const int top = warp / WarpsAcross % WarpsDown * 16 * Down;
    const int left = warp % WarpsAcross * 8 * Across;
    float sums[Down][Across][4] = {};
    if constexpr (TensorCores && has_tf32) {
      add_on_tensor_cores(a, b, first_row() + top, first_column() + left, split, sums);
    } else {
      add_exactly(a, b, first_row() + top, first_column() + left, split, sums);
    }
#pragma unroll
    for (int i = 0; i < Down * 2; ++i) {
#pragma unroll
      for (int j = 0; j < Across; ++j) {
        float* pair = shared + (split * rows + top + 8 * i + group()) * pitch + left + 8 * j + 2 * member();
        *reinterpret_cast<float2*>(pair) = {sums[i / 2][j][i % 2 * 2], sums[i / 2][j][i % 2 * 2 + 1]};
      }
    }
  }

 private:
  static constexpr int slices = ceil_div(A::depth, 16 * splits);  // of 16 values, for each warp

  // A lane's place in a fragment, as PTX defines it for mma.m16n8k8.
  GANGLION_INLINE static int group() { return threadIdx.x % warp_lanes / 4; }
  GANGLION_INLINE static int member() { return threadIdx.x % 4; }

  GANGLION_INLINE static void add(float (&c)[4], float a0, float a1, float a2, float a3, float b0, float b1) {
    if constexpr (InPairs) {
      add_bf16_fragment(c, bits_of(a0), bits_of(a1), bits_of(a2), bits_of(a3), bits_of(b0), bits_of(b1));
    } else {
      add_fragment<IsOneOfMany>(c, a0, a1, a2, a3, b0, b1);
    }
  }

  GANGLION_INLINE static void add_exactly(A a, B b, int top, int left, int split, float (&sums)[Down][Across][4]) {
#pragma unroll 4
    for (int quarter = 0; quarter < 4 * slices; ++quarter) {
      const int k = (quarter / 4 * splits + split) * 16 + quarter % 4 * 4;
#pragma unroll
      for (int i = 0; i < Down * 2; ++i) {
        const float4 x = a.four(top + 8 * i + group(), k);
#pragma unroll
        for (int j = 0; j < Across * 2; ++j) {
          const float4 y = b.four(left + j / 2 * 8 + 2 * member() + j % 2, k);
          float& sum = sums[i / 2][j / 2][i % 2 * 2 + j % 2];
          sum = fmaf(x.w, y.w, fmaf(x.z, y.z, fmaf(x.y, y.y, fmaf(x.x, y.x, sum))));
        }
      }
    }
  }

  // A lane loads four neighbours in depth from both operands. That permutes the terms of each sum, and nothing else.
  GANGLION_INLINE static void add_on_tensor_cores(A a, B b, int top, int left, int split,
                                                  float (&sums)[Down][Across][4]) {
    constexpr int loads = !IsOneOfMany ? 24 : Down * Across <= 8 ? 18 : 2 * Down + Across;
    constexpr int batches = ceil_div(slices, loads / (2 * Down + Across));
    constexpr int batch = ceil_div(slices, batches);  // loads in flight together
#pragma unroll 1
    for (int first = 0; first < slices; first += batch) {
      float4 x[batch][2 * Down];
      float4 y[batch][Across];
#pragma unroll
      for (int s = 0; s < batch; ++s) {
        const int k = ((first + s) * splits + split) * 16 + 4 * member();
#pragma unroll
        for (int i = 0; i < 2 * Down; ++i) x[s][i] = a.four(top + 8 * i + group(), k);
#pragma unroll
        for (int j = 0; j < Across; ++j) y[s][j] = b.four(left + 8 * j + group(), k);
      }
#pragma unroll
      for (int s = 0; s < batch; ++s) {
#pragma unroll
        for (int f = 0; f < Down * Across; ++f) {
          const float4 upper = x[s][f / Across * 2];
          const float4 lower = x[s][f / Across * 2 + 1];
          const float4 right = y[s][f % Across];
          add(sums[f / Across][f % Across], upper.x, lower.x, upper.y, lower.y, right.x, right.y);
          add(sums[f / Across][f % Across], upper.z, lower.z, upper.w, lower.w, right.z, right.w);
        }
      }
    }
  }
};

}  // namespace ganglion::kernels
