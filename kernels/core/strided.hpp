// The kernels that take any strides, for where an executor has no faster way.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// Turns the number of an element, counted in row-major order, into its distance from the first.
struct Indexer {
  static constexpr int most_axes = 8;
  int rank;
  int lengths[most_axes];  // NOLINT(*-avoid-c-arrays): NVRTC has no std::array
  int strides[most_axes];  // NOLINT(*-avoid-c-arrays)

  GANGLION_INLINE int operator()(int element) const {
    int index = 0;
#ifdef __CUDACC__
#pragma unroll
#endif
    for (int axis = most_axes - 1; axis >= 0; --axis) {
      if (axis >= rank) continue;
      index += element % lengths[axis] * strides[axis];
      element /= lengths[axis];
    }
    return index;
  }
};

// Gathers values of any type into dense rows, or scatters them from there.
struct CopyStrided {
  Store<Byte> strided;
  Store<Byte> dense;
  Indexer index;
  int columns;
  int value_bytes;
  int scatters;

  GANGLION_INLINE void operator()(int row, int column) const {
    const int element = row * columns + column;
    Byte* apart = &strided[Long{index(element)} * value_bytes];
    Byte* together = &dense[Long{element} * value_bytes];
    for (int i = 0; i < value_bytes; ++i) (scatters != 0 ? apart : together)[i] = (scatters != 0 ? together : apart)[i];
  }
};
GANGLION_KERNEL(CopyStrided)

// A batch of matrix products, value by value. The launched rows are those of all its results.
struct StridedProduct {
  Table<> a;
  Table<> b;
  Sum<> result;
  Indexer row_of_a;
  Indexer matrix_of_b;
  int a_depth_stride;
  int b_depth_stride;
  int b_column_stride;
  int depth;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float* left = &a[row_of_a(row)];
    const float* right = &b[matrix_of_b(row) + column * b_column_stride];
    float total = 0;
    for (int k = 0; k < depth; ++k) total = fmaf(left[k * a_depth_stride], right[k * b_depth_stride], total);
    result.add(row, column, total);
  }
};
GANGLION_KERNEL(StridedProduct)

}  // namespace ganglion::kernels
