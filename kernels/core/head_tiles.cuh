// Time steps of one attention head in shared memory, and a warp's two kinds of product with them. Results lie as PTX
// defines them for mma: a lane has two neighbouring columns of every eight, in rows `group` and `group + 8`.
#pragma once

#include "kernels/core/fragments.cuh"
#include "kernels/core/matrix_operand.cuh"
#include "kernels/core/quads.cuh"

namespace ganglion::kernels {

// `Stored` is Bf16 for products in bf16, and otherwise float.
template <class Stored, int Size, bool TensorCores, int Threads>
struct HeadTile {
  static constexpr int width = ceil_div(Size, 16) * 16;
  static constexpr int eights = width / 8;
  static constexpr int of_a_unit = 16 / sizeof(Stored);  // ldmatrix takes lines of 16 bytes
  static constexpr int pitch = width + of_a_unit;        // spreads them over the banks
  static constexpr bool in_bf16 = sizeof(Stored) == 2;
  static constexpr bool is_exact = !TensorCores || !has_tf32;

  Stored* rows;

  GANGLION_INLINE static int lane() { return threadIdx.x % warp_lanes; }
  GANGLION_INLINE static int group() { return lane() / 4; }
  GANGLION_INLINE static int member() { return lane() % 4; }
  GANGLION_INLINE HeadTile from(int row) const { return {rows + row * pitch}; }

  // All threads fill `Count` rows, with zeros from row `valid` on. `finish_loads` must follow.
  template <int Count, class T>
  GANGLION_INLINE void load(const T* from, int stride, int valid) const {
    if constexpr (in_bf16 && sizeof(T) == 2 && Size % 8 == 0) {
#pragma unroll
      for (int first = 0; first < Count * eights; first += Threads) {
        const int row = (first + threadIdx.x) / eights;
        const int column = (first + threadIdx.x) % eights * 8;
        const bool is_there = row < valid && column < Size;
        if (row < Count)
          copy_later(rows + row * pitch + column, is_there ? from + row * stride + column : from, is_there);
      }
    } else {
      constexpr int quads = width / 4;
#pragma unroll 8
      for (int first = 0; first < Count * quads; first += Threads) {
        const int row = (first + threadIdx.x) / quads;
        const int column = (first + threadIdx.x) % quads * 4;
        const float4 quad = quad_of<Size>(from + row * stride, column, row < valid && row < Count);
        if (row < Count)
          store_quad(rows + row * pitch + column, {staged(quad.x), staged(quad.y), staged(quad.z), staged(quad.w)});
      }
    }
  }

  GANGLION_INLINE static void finish_loads() {
    if constexpr (in_bf16) asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
  }

  // The products of its first 16 rows with the first 8 × `Count` of the other.
  template <int Count>
  GANGLION_INLINE void match(HeadTile other, float (&scores)[Count][4]) const {
    if constexpr (is_exact) {
#pragma unroll 2
      for (int k = 0; k < Size; ++k) {
#pragma unroll
        for (int i = 0; i < 4 * Count; ++i) {
          scores[i / 4][i % 4] = fmaf(rows[(group() + i / 2 % 2 * 8) * pitch + k],
                                      other.rows[(i / 4 * 8 + 2 * member() + i % 2) * pitch + k], scores[i / 4][i % 4]);
        }
      }
    } else {
#pragma unroll
      for (int k = 0; k < width; k += 2 * of_a_unit) {
        Word a[4];
        load_matrices<false>(a, rows + lane() % 16 * pitch + k + lane() / 16 * of_a_unit);
#pragma unroll
        for (int j = 0; j < Count; j += 2) {
          Word b[4];
          load_matrices<false>(
              b, other.rows + (8 * j + lane() / 16 * 8 + lane() % 8) * pitch + k + lane() / 8 % 2 * of_a_unit);
          multiply(scores[j], a, b[0], b[1]);
          multiply(scores[j + 1], a, b[2], b[3]);
        }
      }
    }
  }

  // Adds its first 8 × `Count` rows to each of 16 results, with these weights.
  template <int Count>
  GANGLION_INLINE void mix(const float (&weights)[Count][4], float (&results)[eights][4]) const {
    if constexpr (is_exact) {
#pragma unroll
      for (int i = 0; i < 2 * Count; ++i) {
#pragma unroll 1
        for (int holder = 0; holder < 4; ++holder) {
          const float upper = __shfl_sync(~0U, weights[i / 2][i % 2], holder, 4);
          const float lower = __shfl_sync(~0U, weights[i / 2][2 + i % 2], holder, 4);
          const Stored* row = rows + (i / 2 * 8 + 2 * holder + i % 2) * pitch + 2 * member();
#pragma unroll
          for (int j = 0; j < 4 * eights; ++j)
            results[j / 4][j % 4] = fmaf(j % 4 < 2 ? upper : lower, row[j / 4 * 8 + j % 2], results[j / 4][j % 4]);
        }
      }
    } else if constexpr (in_bf16) {
#pragma unroll
      for (int i = 0; i < Count; i += 2) {
        const Word a[4] = {bf16_pair(weights[i][0], weights[i][1]), bf16_pair(weights[i][2], weights[i][3]),
                           bf16_pair(weights[i + 1][0], weights[i + 1][1]),
                           bf16_pair(weights[i + 1][2], weights[i + 1][3])};
#pragma unroll
        for (int j = 0; j < eights; j += 2) {
          Word b[4];
          load_matrices<true>(b, rows + (8 * i + lane() % 16) * pitch + 8 * j + lane() / 16 * 8);
          multiply(results[j], a, b[0], b[1]);
          multiply(results[j + 1], a, b[2], b[3]);
        }
      }
    } else {
      // A lane keeps its two neighbouring weights, and takes the rows in that order.
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        const Word a[4] = {to_tf32<true>(weights[i][0]), to_tf32<true>(weights[i][2]), to_tf32<true>(weights[i][1]),
                           to_tf32<true>(weights[i][3])};
        const Stored* row = rows + (8 * i + 2 * member()) * pitch + group();
#pragma unroll
        for (int j = 0; j < eights; ++j) multiply(results[j], a, bits_of(row[8 * j]), bits_of(row[pitch + 8 * j]));
      }
    }
  }

  // A warp's 16 results, of which the first `valid` exist. The upper and the lower row of a lane each have a factor.
  template <class T>
  GANGLION_INLINE static void store(const float (&results)[eights][4], float upper, float lower, T* to, int stride,
                                    int valid) {
#pragma unroll
    for (int i = 0; i < 2 * eights; ++i) {
      const int row = group() + i % 2 * 8;
      const int column = i / 2 * 8 + 2 * member();
      const float first = results[i / 2][i % 2 * 2] * (i % 2 == 0 ? upper : lower);
      const float second = results[i / 2][i % 2 * 2 + 1] * (i % 2 == 0 ? upper : lower);
      if (row >= valid || column >= Size) continue;
      T* pair = to + row * stride + column;
      if constexpr (Size % 2 == 1) {
        pair[0] = first;
        if (column + 1 < Size) pair[1] = second;
      } else if constexpr (sizeof(T) == 2) {
        *reinterpret_cast<Word*>(pair) = bf16_pair(first, second);
      } else {
        *reinterpret_cast<float2*>(pair) = {first, second};
      }
    }
  }

 private:
  GANGLION_INLINE static float staged(float value) {
    return is_exact || in_bf16 ? value : float_of(to_tf32<true>(value));
  }
  GANGLION_INLINE static Word address(const Stored* place) { return Word(__cvta_generic_to_shared(place)); }

  GANGLION_INLINE static void copy_later(Stored* to, const void* from, bool is_there) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address(to)), "l"(from), "r"(is_there ? 16 : 0)
                 : "memory");
  }

  template <bool Transposed>
  GANGLION_INLINE static void load_matrices(Word (&words)[4], const Stored* line) {
    if constexpr (Transposed) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                   : "r"(address(line)));
    } else {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                   : "r"(address(line)));
    }
  }

  GANGLION_INLINE static void multiply(float (&c)[4], const Word (&a)[4], Word b0, Word b1) {
    if constexpr (in_bf16) {
      add_bf16_fragment(c, a[0], a[1], a[2], a[3], b0, b1);
    } else {
      add_rounded_fragment(c, a[0], a[1], a[2], a[3], b0, b1);
    }
  }
};

}  // namespace ganglion::kernels
