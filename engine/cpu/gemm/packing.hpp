// Copies some columns of a product's B so that each row of them lies together, padded with zeros to whole vectors.
#pragma once

#include <cstring>
#include <utility>

#include "engine/cpu/gemm/products.hpp"

namespace ganglion::cpu {

// NOLINTBEGIN(*-avoid-c-arrays): std::array would drop the vectors' attributes
// Transposes squares of `Side` units, which are lanes within each group of four, or whole groups. The lines of a square
// are `Unit` apart, and interleaving its halves log2(Side) times does it.
template <int Width, int Unit, int Side, int... Lane>
GANGLION_INLINE void transpose_units(typename Floats<Width>::Vector* lines,
                                     std::integer_sequence<int, Lane...> /*lanes*/) {
  constexpr int half = Side / 2;
  constexpr auto source = [](int lane) {
    const int place = lane / Unit % Side;
    return lane + (place / 2 - place) * Unit + place % 2 * Width;
  };
#pragma GCC unroll 2
  for (int round = 1; round < Side; round *= 2) {
    typename Floats<Width>::Vector next[Width];
#pragma GCC unroll 16
    for (int line = 0; line < Width; ++line) {
      const int place = line / Unit % Side;
      const int upper = line + (place / 2 - place) * Unit;
      next[line] = place % 2 == 0 ? __builtin_shufflevector(lines[upper], lines[upper + half * Unit], source(Lane)...)
                                  : __builtin_shufflevector(lines[upper], lines[upper + half * Unit],
                                                            (source(Lane) + half * Unit)...);
    }
    ((lines[Lane] = next[Lane]), ...);
  }
}

// In two stages, since shuffles within groups of four lanes are the cheap ones.
template <int Width, int... Lane>
GANGLION_INLINE void transpose_square(const float* from, std::ptrdiff_t from_stride, float* to,
                                      std::ptrdiff_t to_stride, std::integer_sequence<int, Lane...> lanes) {
  typename Floats<Width>::Vector lines[Width];
  (Floats<Width>::load(lines[Lane], from + Lane * from_stride), ...);
  transpose_units<Width, 1, 4>(lines, lanes);
  if constexpr (Width > 4) transpose_units<Width, 4, Width / 4>(lines, lanes);
  (Floats<Width>::store(to + Lane * to_stride, lines[Lane]), ...);
}
// NOLINTEND(*-avoid-c-arrays)

template <int Width>
GANGLION_INLINE void copy_panel(const Product& p, const float* from, int depth, int columns, float* to,
                                std::ptrdiff_t stride) {
  const int whole = columns / Width * Width;
  const std::ptrdiff_t b_depth = p.b_depth;
  const std::ptrdiff_t b_column = p.b_column;
  if (b_column == 1) {
    for (int k = 0; k < depth; ++k) {
      for (int i = 0; i < packed_columns; i += Width) {
        if (i >= whole) break;
        typename Floats<Width>::Vector values;
        Floats<Width>::load(values, from + k * b_depth + i);
        Floats<Width>::store(to + k * stride + i, values);
      }
      if (whole == columns) continue;
      const float* rest = from + k * b_depth + whole;
      float* last = to + k * stride + whole;
#pragma omp simd
      for (int lane = 0; lane < Width; ++lane) last[lane] = lane < columns - whole ? rest[lane] : 0;
    }
    return;
  }
  const int copied_depth = depth / Width * Width;
  for (int column = 0; column < whole; column += Width) {
    for (int k = 0; k < copied_depth; k += Width) {
      transpose_square<Width>(from + column * b_column + k, b_column, to + k * stride + column, stride,
                              std::make_integer_sequence<int, Width>{});
    }
  }
  for (int k = whole < columns ? 0 : copied_depth; k < depth; ++k) {
    if (whole < columns) std::memset(to + k * stride + whole, 0, Width * sizeof(float));
    for (int column = k < copied_depth ? whole : 0; column < columns; ++column)
      to[k * stride + column] = from[k * b_depth + column * b_column];
  }
}

}  // namespace ganglion::cpu
