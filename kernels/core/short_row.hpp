// On the CPU, a general loop spends longer on the ends of a short row than a light kernel does on its values.
#pragma once

#include <array>

#include "kernels/core/portable.hpp"

namespace ganglion::kernels {

constexpr int short_row_lanes = 8;
constexpr int longest_short_row = 103;

// `Whole` values in whole vectors, and for any others one more that ends where the row does.
template <int Whole>
struct ShortRow {
  int width;

  // `value(k)` may read the old to[k], since the vector that overlaps is computed first and stored last.
  template <class Value>
  GANGLION_INLINE void assign(float* to, Value value) const {
    if (width == Whole) return assign_first<Whole>(to, value);
    using Vector [[gnu::vector_size(4 * short_row_lanes), gnu::aligned(4), gnu::may_alias]] = float;
    const Long last = width - short_row_lanes;
    std::array<float, short_row_lanes> end;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    assign_first<short_row_lanes>(end.data(), [&](Long k) { return value(last + k); });
    assign_first<Whole>(to, value);
    *reinterpret_cast<Vector*>(to + last) = *reinterpret_cast<const Vector*>(end.data());
  }

 private:
  template <int Count, class Value>
  GANGLION_INLINE static void assign_first(float* to, Value value) {
#pragma omp simd
    for (Long k = 0; k < Count; ++k) to[k] = value(k);
  }
};

// Calls `body` with the ShortRow of this width, and tells whether there is one.
template <int Whole = short_row_lanes, class Body>
GANGLION_INLINE bool as_short_row(int width, Body body) {
  if (width < Whole) return false;
  if (width < Whole + short_row_lanes) {
    body(ShortRow<Whole>{width});
    return true;
  }
  if constexpr (Whole + short_row_lanes <= longest_short_row) return as_short_row<Whole + short_row_lanes>(width, body);
  return false;
}

}  // namespace ganglion::kernels
