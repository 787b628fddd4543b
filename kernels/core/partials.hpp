// The last stage of a reduction that several warps of a resident kernel have shared.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// A value and its index in one number that orders as argmax does: a NaN beats all, and the first of equals wins.
struct RankedValue {
  static constexpr Long lowest = -0x7FFFFFFFFFFFFFFF - 1;
  static constexpr Word magnitude = 0x7FFFFFFF;

  Long key;

  GANGLION_INLINE static RankedValue of(float value, int index) {
    const Word bits = is_nan(value) ? magnitude : ordered(bits_of(value + 0.0F));  // adding turns -0 into 0
    return {static_cast<Long>(static_cast<unsigned long long>(bits) << 32U | ~static_cast<Word>(index))};
  }

  GANGLION_INLINE float value() const {
    return float_of(ordered(static_cast<Word>(static_cast<unsigned long long>(key) >> 32U)));
  }
  GANGLION_INLINE float index() const {
    return is_nan(value()) ? value() : static_cast<float>(~static_cast<Word>(key));
  }

  // Between the bits of a float and an int that compares as it does, in either direction.
  GANGLION_INLINE static Word ordered(Word bits) { return bits > magnitude ? bits ^ magnitude : bits; }
};

struct SumPartials {
  Table<> partials;
  Sum<> result;
  int row_stride;
  int column_stride;
  int count;
  int partial_stride;

  GANGLION_INLINE void operator()(int row, int column) const {
    float total = 0;
#ifdef __CUDACC__
#pragma unroll 32
#endif
    for (int i = 0; i < count; ++i) total += partials[row * row_stride + column * column_stride + i * partial_stride];
    result.add(row, column, total);
  }
};
GANGLION_KERNEL(SumPartials)

// It is launched over a line, and each of its values has `count` RankedValues.
struct TopOfPartials {
  Table<Long> partials;
  Out<> result;
  int count;
  int gives_index;

  GANGLION_INLINE void operator()(int row, int column) const {
    RankedValue top{RankedValue::lowest};
    for (int i = 0; i < count; ++i) {
      const Long key = partials[(row + column) * count + i];
      if (key > top.key) top.key = key;
    }
    result(row, column) = gives_index != 0 ? top.index() : top.value();
  }
};
GANGLION_KERNEL(TopOfPartials)

}  // namespace ganglion::kernels
