// A product in which each value of A multiplies a few vectors of a row of B.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/cpu/gemm/packing.hpp"

namespace ganglion::cpu {

constexpr int most_packed_rows = 264;

// The lambdas must be inlined, or they lose the caller's instruction set, and with it the rounding of an FMA.
// A tile has up to `High` rows. With `PacksA`, A is transposed, and a region has at most `most_packed_rows`.
template <int Width, int Across, int High = 6, bool PacksA = false>
class PanelProduct {
 public:
  GANGLION_INLINE static void run(const Product& p, Region region) {
    alignas(64) std::array<float, std::size_t{deepest_slice} * wide>
        copy;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    alignas(64) std::array<float, PacksA ? deepest_slice * most_packed_rows : 1>
        copy_of_a;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    const int slice = even_slice(p.depth, deepest_slice);
    for (int first = 0; first < p.depth; first += slice) {
      if constexpr (PacksA) pack_a(p, region, first, std::min(slice, p.depth - first), copy_of_a.data());
      for (int left = region.first_column; left < region.end_column; left += wide) {
        Panel panel{p.b + left * p.b_column + first * p.b_depth, p.b_depth, std::min(slice, p.depth - first),
                    std::min(wide, region.end_column - left), p.adds || first > 0};
        if (p.is_packed) {
          panel.values = p.b + std::ptrdiff_t{left} * p.depth + std::ptrdiff_t{first} * wide;
          panel.stride = wide;
        } else if (p.b_column != 1 || panel.columns % Width != 0 ||
                   // Rows far apart would evict each other from the cache before the next tile reads them.
                   (region.end_row - region.first_row > 2 * High && p.b_depth > 8 * wide)) {
          panel.stride = (panel.columns + Width - 1) / Width * Width;
          copy_panel<Width>(p, panel.values, panel.depth, panel.columns, copy.data(), panel.stride);
          panel.values = copy.data();
        }
        each_tile(
            region, [&]<int Rows>(int row) __attribute__((always_inline)) {
              if (first + slice >= p.depth) prefetch_next<Rows>(p, std::ptrdiff_t{row} * p.columns + left);
              const float* a = PacksA ? copy_of_a.data() + (row - region.first_row) * panel.depth
                                      : p.a + row * p.a_row + first * p.a_depth;
              tile<Rows, Across>(p, panel, a, p.c + row * p.c_row + left);
            });
      }
    }
  }

 private:
  using Vector = typename Floats<Width>::Vector;
  static constexpr int wide = Width * Across;

  struct Panel {
    const float* values;
    std::ptrdiff_t stride;
    int depth;
    int columns;
    bool adds;
  };

  template <class Body>
  GANGLION_INLINE static void each_tile(Region region, Body body) {
    int row = region.first_row;
    const auto tiles = [&]<int Rows>() __attribute__((always_inline)) {
      // Two tiles of four rows wait less for B than one of six and one of two.
      for (; row + Rows <= region.end_row && (Rows != 6 || region.end_row - row != 8); row += Rows)
        body.template operator()<Rows>(row);
    };
    if constexpr (High > 1) {
      tiles.template operator()<High>();
      tiles.template operator()<4>();
      tiles.template operator()<2>();
    }
    tiles.template operator()<1>();
  }

  // Tile after tile, since in place each step of a tile would need another cache line for a few values.
  GANGLION_INLINE static void pack_a(const Product& p, Region region, int first, int depth, float* copy) {
    constexpr int together = 8;
    const std::ptrdiff_t a_depth = p.a_depth;
    for (int start = 0; start < depth; start += together) {
      const float* from = p.a + (first + start) * a_depth;
      const int count = std::min(together, depth - start);
      each_tile(
          region, [&]<int Rows>(int row) __attribute__((always_inline)) {
            float* to = copy + (row - region.first_row) * depth + start * Rows;
            for (std::ptrdiff_t k = 0; k < count; ++k)
              std::memcpy(to + k * Rows, from + k * a_depth + row, Rows * sizeof(float));
          });
    }
  }

  // Only what the update needs next. Prefetching the operands or the result costs about what it hides (Zen 3).
  template <int Rows>
  GANGLION_INLINE static void prefetch_next(const Product& p, std::ptrdiff_t corner) {
    constexpr int cache_line = 16;
    for (int block = 0; block < p.prefetch_count; ++block) {
      for (std::ptrdiff_t row = 0; row < Rows; ++row) {
        for (int column = 0; column < wide; column += cache_line)
          __builtin_prefetch(p.prefetched[block] + corner + row * p.columns + column, 0, 2);
      }
    }
  }

  // NOLINTBEGIN(*-avoid-c-arrays): std::array would drop the vectors' attributes
  template <int Rows, int Count>
  GANGLION_INLINE static void tile(const Product& p, const Panel& panel, const float* a, float* c) {
    if constexpr (Count > 1) {
      if (panel.columns <= (Count - 1) * Width) return tile<Rows, Count - 1>(p, panel, a, c);
    }
    Vector sums[Rows][Count] = {};
    const float* b = panel.values;
    const std::ptrdiff_t a_row = PacksA ? 1 : p.a_row;
    const std::ptrdiff_t a_depth = PacksA ? Rows : p.a_depth;
    for (int k = 0; k < panel.depth; ++k, a += a_depth, b += panel.stride) {
      Vector line[Count];
#pragma GCC unroll 8
      for (int i = 0; i < Count; ++i) Floats<Width>::load(line[i], b + i * Width);
#pragma GCC unroll 24
      for (int i = 0; i < Rows * Count; ++i) sums[i / Count][i % Count] += a[i / Count * a_row] * line[i % Count];
    }
    const std::ptrdiff_t c_row = p.c_row;
    const int last_lanes = panel.columns - (Count - 1) * Width;
    const bool adds = panel.adds;
    float edge[Rows * Width];
    if (last_lanes < Width) std::fill_n(edge, Rows * Width, 0.0F);  // or GCC warns of lanes that are never read
#pragma GCC unroll 24
    for (int i = 0; i < Rows * Count; ++i) {
      float* to = c + i / Count * c_row + i % Count * Width;
      Vector sum = sums[i / Count][i % Count];
      if (i % Count == Count - 1 && last_lanes < Width) {
        Floats<Width>::store(edge + i / Count * Width, sum);
        continue;
      }
      if (adds) {
        Vector old;
        Floats<Width>::load(old, to);
        sum += old;
      }
      Floats<Width>::store(to, sum);
    }
#pragma GCC unroll 1
    for (int row = 0; row < Rows && last_lanes < Width; ++row)
      store_lanes<Width / 2>(c + row * c_row + (Count - 1) * Width, edge + row * Width, last_lanes, adds);
  }

  // In parts of halving length, since a masked store takes 18 cycles on Zen 3.
  template <int Part>
  GANGLION_INLINE static void store_lanes(float* to, const float* from, int count, bool adds) {
    if ((count & Part) != 0) {
      float part[Part];
      for (int lane = 0; lane < Part; ++lane) part[lane] = adds ? to[lane] + from[lane] : from[lane];
      std::memcpy(to, part, sizeof part);
    }
    if constexpr (Part > 1) store_lanes<Part / 2>(to + (count & Part), from + (count & Part), count, adds);
  }
  // NOLINTEND(*-avoid-c-arrays)
};

}  // namespace ganglion::cpu
