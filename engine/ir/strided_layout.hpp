// Where the values of an operand lie in its block.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "formats/arrays/array.hpp"

namespace ganglion {

namespace kernels {
struct Indexer;
}

struct StridedAxis {
  int length;
  int stride;  // in values; 0 broadcasts, and less runs backwards

  bool operator==(const StridedAxis&) const = default;
};

using StridedAxes = std::vector<StridedAxis>;

// The value at [i, j, ...] is the block's value number offset + i × axes[0].stride + j × axes[1].stride + ...
struct StridedLayout {
  int offset = 0;
  StridedAxes axes;

  static StridedLayout dense(const Shape& shape, int offset = 0);

  // A transposed matrix is stored as [columns, rows]. Either way `stride` leads from one stored row to the next.
  static StridedLayout matrix(int rows, int columns, int stride, bool transposed = false, int offset = 0);

  int rank() const { return static_cast<int>(axes.size()); }
  const StridedAxis& axis(int index) const { return axes.at(index < 0 ? index + rank() : index); }  // -1 is the last
  Shape shape() const;
  std::int64_t size() const;

  // The first and the last value of the block that it touches.
  std::int64_t lowest() const;
  std::int64_t highest() const;

  // False only if no two indices lead to the same value.
  bool may_overlap_itself() const;

  // Whether it is [rows, columns] with each row's values side by side, so that a pointer and a stride describe it.
  bool has_rows() const { return rank() == 2 && axes[1].stride == 1; }

  // Of the matrix in its last two axes: whether the values of each column lie side by side, and not those of each row.
  bool is_transposed() const {
    return rank() >= 2 && axis(-2).stride == 1 && (axis(-1).stride != 1 || axis(-1).length > 1);
  }

  // From one stored row of that matrix to the next, which BLAS calls the leading dimension. 0 if there is no matrix.
  int row_stride() const { return rank() < 2 ? 0 : axis(is_transposed() ? -1 : -2).stride; }

  // The axes before that matrix.
  std::span<const StridedAxis> batch_axes() const { return std::span(axes).first(rank() < 2 ? 0 : rank() - 2); }

  bool operator==(const StridedLayout&) const = default;
};

// The fewest axes that visit the same values in the same order.
StridedAxes merge_axes(std::span<const StridedAxis> axes);

// How far the element with this number, counted in row-major order, lies from the first.
std::int64_t distance_of(std::span<const StridedAxis> axes, std::int64_t element);

// The same for a kernel. Throws a std::logic_error if more axes remain after merging than it holds.
kernels::Indexer indexer_of(std::span<const StridedAxis> axes);

}  // namespace ganglion
