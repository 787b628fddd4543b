// A product that skips the zeros of A, such as the half of a ReLU's outputs and deltas. Its sums have the order of a
// PanelProduct's, so it changes no result which of them runs.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "engine/cpu/gemm/packing.hpp"

namespace ganglion::cpu {

// With `Transposes`, A and B have changed places, and C takes the transpose of their product.
// NOLINTBEGIN(*-avoid-c-arrays): std::array would drop the vectors' attributes
template <int Width, bool Transposes>
class SparseProduct {
 public:
  GANGLION_INLINE static void run(const Product& p, Region region) {
    SparseProduct work;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    const int slice = even_slice(p.depth, deepest_slice);
    const int rows = even_slice(region.end_row - region.first_row, most_rows);
    for (int first = 0; first < p.depth; first += slice) {
      for (int top = region.first_row; top < region.end_row; top += rows) {
        work.add_slice(p, {top, std::min(top + rows, region.end_row), region.first_column, region.end_column}, first,
                       std::min(slice, p.depth - first));
      }
    }
  }

 private:
  using Vector = typename Floats<Width>::Vector;
  using Mask = std::uint64_t;

  // Each multiplication loads a vector of B, so a layer of it must stay in the first cache.
  static constexpr int most_vectors = 13;
  static constexpr int thick = Width == 16 ? 32 : 64;
  static constexpr int wide = most_vectors * Width;
  static constexpr int most_rows = 256;
  static constexpr int most_layers = (deepest_slice + thick - 1) / thick;

  struct Layer {
    const float* a;
    const Mask* masks;
    int rows;
    int depth;
    int vectors;
    const float* sums_so_far;  // null in the first layer
    float* sums;
    std::ptrdiff_t stride;  // of `sums`
  };

  GANGLION_INLINE void add_slice(const Product& p, Region region, int first, int depth) {
    const int rows = region.end_row - region.first_row;
    const int thickness = std::min(thick, (even_slice(depth, thick) + Width - 1) / Width * Width);
    const float* a = p.a + region.first_row * p.a_row + first * p.a_depth;
    for (int k = 0; k < depth; k += thickness)
      mark_values(p, a + k * p.a_depth, rows, std::min(thickness, depth - k), masks_[k / thickness]);

    const bool adds = p.adds || first > 0;
    for (int left = region.first_column; left < region.end_column;) {
      const int vectors = even_slice((region.end_column - left + Width - 1) / Width, most_vectors);
      const int columns = std::min(vectors * Width, region.end_column - left);
      const bool is_direct = !Transposes && !adds && columns == vectors * Width;
      float* sums = is_direct ? p.c + region.first_row * p.c_row + left : sums_;
      for (int k = 0; k < depth; k += thickness) {
        const int count = std::min(thickness, depth - k);
        const float* b = p.b + left * p.b_column + (first + k) * p.b_depth;
        for (int part = 0; part < columns; part += packed_columns) {
          copy_panel<Width>(p, b + part * p.b_column, count, std::min(packed_columns, columns - part), panel_ + part,
                            wide);
        }
        add_layer<most_vectors>(p, {a + k * p.a_depth, masks_[k / thickness], rows, count, vectors,
                                    k > 0 ? sums : nullptr, sums, is_direct ? p.c_row : wide});
      }
      if (!is_direct) deliver(p, {region.first_row, region.end_row, left, left + columns}, adds);
      left += columns;
    }
  }

  // A bit for each value that is not zero. Halves of a mask fit a vector's lanes.
  GANGLION_INLINE static void mark_values(const Product& p, const float* a, int rows, int depth, Mask* masks) {
    std::fill_n(masks, rows, 0);
    for (int first = 0; first < depth; first += 32) {
      const int count = std::min(32, depth - first);
      std::uint32_t halves[most_rows] = {};
      if (p.a_row == 1) {
        for (int k = 0; k < count; ++k) {
          const float* line = a + (first + k) * p.a_depth;
#pragma omp simd
          for (int row = 0; row < rows; ++row) halves[row] |= line[row] != 0 ? 1U << k : 0;
        }
      } else {
        for (int row = 0; row < rows; ++row) {
          const float* line = a + row * p.a_row + first;
          std::uint32_t half = 0;
#pragma omp simd reduction(| : half)
          for (int k = 0; k < count; ++k) half |= static_cast<std::uint32_t>(line[k] != 0) << k;
          halves[row] = half;
        }
      }
      for (int row = 0; row < rows; ++row) masks[row] |= Mask{halves[row]} << first;
    }
  }

  template <int Count>
  GANGLION_INLINE bool is_panel_finite(int depth) const {
    Vector zeros[Count] = {};
    for (const float* b = panel_; depth > 0; --depth, b += wide) {
#pragma GCC unroll 16
      for (int i = 0; i < Count; ++i) {
        Vector line;
        Floats<Width>::load(line, b + i * Width);
        zeros[i] += 0.0F * line;
      }
    }
#pragma GCC unroll 16
    for (int i = 1; i < Count; ++i) zeros[0] += zeros[i];
    float lanes[Width];
    Floats<Width>::store(lanes, zeros[0]);
    return std::ranges::all_of(lanes, [](float lane) { return lane == 0; });
  }

  template <int Count>
  GANGLION_INLINE void add_layer(const Product& p, const Layer& layer) const {
    if constexpr (Count > 1) {
      if (layer.vectors < Count) return add_layer<Count - 1>(p, layer);
    }
    const std::ptrdiff_t a_depth = p.a_depth;
    // Zero times infinity is NaN, so then nothing may be skipped.
    const Mask kept = is_panel_finite<Count>(layer.depth) ? 0 : ~Mask{0} >> (64 - layer.depth);
    for (int row = 0; row < layer.rows; ++row) {
      Vector sums[Count] = {};
      if (layer.sums_so_far != nullptr) {
#pragma GCC unroll 16
        for (int i = 0; i < Count; ++i)
          Floats<Width>::load(sums[i], layer.sums_so_far + row * layer.stride + i * Width);
      }
      const float* a = layer.a + row * p.a_row;
      const float* panel = panel_;
      asm("" : "+r"(a), "+r"(panel));  // or the compiler reloads their parts for each term
      for (Mask mask = layer.masks[row] | kept; mask != 0; mask &= mask - 1) {
        const std::ptrdiff_t k = std::countr_zero(mask);
        const float* b = panel + k * wide;
        asm("" : "+r"(b));  // an index in the address would split each instruction in two
#pragma GCC unroll 16
        for (int i = 0; i < Count; ++i) {
          Vector line;
          Floats<Width>::load(line, b + i * Width);
          sums[i] += a[k * a_depth] * line;
        }
      }
      float* to = layer.sums + row * layer.stride;
#pragma GCC unroll 16
      for (int i = 0; i < Count; ++i) Floats<Width>::store(to + i * Width, sums[i]);
    }
  }

  GANGLION_INLINE void deliver(const Product& p, Region region, bool adds) const {
    const int rows = region.end_row - region.first_row;
    const int columns = region.end_column - region.first_column;
    const auto put = [&](float* to, const float* from, int count) {
#pragma omp simd
      for (int i = 0; i < count; ++i) to[i] = adds ? to[i] + from[i] : from[i];
    };
    if constexpr (Transposes) {
      for (int left = 0; left < columns; left += Width) {
        alignas(64) float lines[Width][most_rows];
        for (int top = 0; top < rows; top += Width) {
          transpose_square<Width>(sums_ + top * wide + left, wide, &lines[0][top], most_rows,
                                  std::make_integer_sequence<int, Width>{});
        }
        for (int i = 0; i < std::min(Width, columns - left); ++i)
          put(p.c + (region.first_column + left + i) * p.c_row + region.first_row, lines[i], rows);
      }
    } else {
      for (int row = 0; row < rows; ++row)
        put(p.c + (region.first_row + row) * p.c_row + region.first_column, sums_ + row * wide, columns);
    }
  }

  alignas(64) float panel_[thick * wide];
  alignas(64) float sums_[most_rows * wide];
  Mask masks_[most_layers][most_rows];
};
// NOLINTEND(*-avoid-c-arrays)

}  // namespace ganglion::cpu
