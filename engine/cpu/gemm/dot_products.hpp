// A product of operands that both lie along their depth, which then need no packing.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "engine/cpu/gemm/products.hpp"

namespace ganglion::cpu {

// NOLINTBEGIN(*-avoid-c-arrays): std::array would drop the vectors' attributes
template <int Width, int Rows, int Columns>
class DotProduct {
 public:
  // The depth is at least a vector.
  GANGLION_INLINE static void run(const Product p, Region region) {
    const int deepest = p.rows <= 128 ? 1024 : 512;
    const int slice = (even_slice(p.depth, deepest) + Width - 1) / Width * Width;
    for (int first = 0; first < p.depth; first += slice) {
      for (int left = region.first_column; left < region.end_column; left += Columns) {
        for (int top = region.first_row; top < region.end_row; top += Rows) {
          const int end = std::min(first + slice, p.depth);
          // Each of the first tiles fetches one of the columns that come next.
          const int coming = left + Columns + (top - region.first_row) / Rows;
          const bool fetches = Rows > 1 && coming < std::min(left + 2 * Columns, region.end_column);
          const float* ahead = p.b + (fetches ? coming : left) * p.b_column;
          if (top + Rows <= region.end_row && left + Columns <= region.end_column) {
            tile<true>(p, top, left, Rows, Columns, first, end, ahead);
          } else {
            tile<false>(p, top, left, std::min(Rows, region.end_row - top), std::min(Columns, region.end_column - left),
                        first, end, ahead);
          }
        }
      }
    }
  }

 private:
  using Vector = typename Floats<Width>::Vector;
  static constexpr int count = (Rows * Columns + Width - 1) / Width * Width;

  // Shuffles within groups of four lanes are cheap, so the groups are summed first, and then with each other.
  static constexpr int left_term(int lane, bool within_groups) {
    return within_groups ? lane / 4 * 4 + lane % 2 * 2 + lane % 4 / 2 * Width : lane / 4 * 8 + lane % 4;
  }

  template <bool WithinGroups, int... Lane>
  GANGLION_INLINE static void fold(Vector& into, const Vector& first, const Vector& second,
                                   std::integer_sequence<int, Lane...> /*lanes*/) {
    into = __builtin_shufflevector(first, second, left_term(Lane, WithinGroups)...) +
           __builtin_shufflevector(first, second, (left_term(Lane, WithinGroups) + (WithinGroups ? 1 : 4))...);
  }

  // Leaves each vector's total in a lane of the first ones.
  template <int Step>
  GANGLION_INLINE static void fold_all(Vector* sums) {
#pragma GCC unroll 8
    for (int i = 0; i < count / Step; ++i)
      fold<Step <= 4>(sums[i], sums[2 * i], sums[2 * i + 1], std::make_integer_sequence<int, Width>{});
    if constexpr (Step < Width) fold_all<2 * Step>(sums);
  }

  template <bool IsWhole>
  GANGLION_INLINE static void tile(const Product& p, int top, int left, int rows, int columns, int first, int end,
                                   const float* ahead) {
    // Past the edge it repeats the last row or column.
    std::array<const float*, Rows> a{};

#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) a[i] = p.a + top * p.a_row + std::min(i, rows - 1) * p.a_row;

    Vector sums[count] = {};
    const auto add = [&](int k, auto trim) __attribute__((always_inline)) {
      if constexpr (Rows > 1) __builtin_prefetch(ahead + k, 0, 2);
      Vector x[Rows];
#pragma GCC unroll 8
      for (int i = 0; i < Rows; ++i) {
        Floats<Width>::load(x[i], a[i] + k);
        trim(x[i]);
      }
      const float* b = p.b + left * p.b_column + k;
#pragma GCC unroll 16
      for (int j = 0; j < Columns; ++j) {
        Vector y;
        Floats<Width>::load(y, b);
        if (IsWhole || j + 1 < columns) b += p.b_column;
        asm("" : "+r"(b));  // one pointer, where the compiler would keep one for each column and spill them
        trim(y);
#pragma GCC unroll 8
        for (int i = 0; i < Rows; ++i) sums[i * Columns + j] += x[i] * y;
      }
    };
    int k = first;
    for (; k + Width <= end; k += Width) add(k, [](Vector& /*whole*/) {});
    if (k < end) {
      // The last vector reaches back over values that are already in the sums.
      static constexpr std::array<float, 16> numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
      Vector lanes;
      Floats<Width>::load(lanes, numbers.data());
      const auto old = static_cast<float>(Width - (end - k));
      add(end - Width, [&](Vector& values) { values = lanes >= old ? values : Vector{}; });
    }
    fold_all<2>(sums);
    std::array<float, count> totals{};
    for (int i = 0; i < count / Width; ++i) Floats<Width>::store(&totals[i * Width], sums[i]);
    const bool adds = p.adds || first > 0;
    for (int i = 0; i < rows; ++i) {
      float* to = p.c + (top + i) * p.c_row + left;
      for (int j = 0; j < columns && adds; ++j) totals[i * Columns + j] += to[j];
      for (int j = 0; j < columns; ++j) to[j] = totals[i * Columns + j];
    }
  }
};
// NOLINTEND(*-avoid-c-arrays)

}  // namespace ganglion::cpu
