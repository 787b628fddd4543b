#include "engine/ir/strided_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "kernels/core/strided.hpp"

namespace ganglion {

StridedLayout StridedLayout::dense(const Shape& shape, int offset) {
  StridedLayout layout{offset, StridedAxes(shape.size())};
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
    layout.axes[axis] = {static_cast<int>(shape[axis]), static_cast<int>(stride)};
  return layout;
}

StridedLayout StridedLayout::matrix(int rows, int columns, int stride, bool transposed, int offset) {
  return {offset, {{rows, transposed ? 1 : stride}, {columns, transposed ? stride : 1}}};
}

Shape StridedLayout::shape() const {
  Shape lengths;
  for (const StridedAxis& each : axes) lengths.push_back(each.length);
  return lengths;
}

std::int64_t StridedLayout::size() const {
  std::int64_t count = 1;
  for (const StridedAxis& each : axes) count *= each.length;
  return count;
}

std::int64_t StridedLayout::lowest() const {
  std::int64_t index = offset;
  for (const auto& [length, stride] : axes) index += std::int64_t{length - 1} * std::min(stride, 0);
  return index;
}

std::int64_t StridedLayout::highest() const {
  std::int64_t index = offset;
  for (const auto& [length, stride] : axes) index += std::int64_t{length - 1} * std::max(stride, 0);
  return index;
}

// In any slice or permutation of a dense array, each stride steps over all that the smaller ones reach.
bool StridedLayout::may_overlap_itself() const {
  StridedAxes sorted = merge_axes(axes);
  std::ranges::sort(sorted, {}, [](const StridedAxis& each) { return std::abs(each.stride); });
  std::int64_t reach = 0;
  for (const auto& [length, stride] : sorted) {
    if (std::abs(stride) <= reach) return true;
    reach += std::int64_t{length - 1} * std::abs(stride);
  }
  return false;
}

StridedAxes merge_axes(std::span<const StridedAxis> axes) {
  StridedAxes merged;
  for (const StridedAxis& axis : axes) {
    if (axis.length == 1) continue;
    if (!merged.empty() && merged.back().stride == std::int64_t{axis.length} * axis.stride) {
      merged.back() = {merged.back().length * axis.length, axis.stride};
    } else {
      merged.push_back(axis);
    }
  }
  return merged;
}

std::int64_t distance_of(std::span<const StridedAxis> axes, std::int64_t element) {
  std::int64_t distance = 0;
  for (auto axis = axes.rbegin(); axis != axes.rend(); element /= axis++->length)
    distance += element % axis->length * axis->stride;
  return distance;
}

kernels::Indexer indexer_of(std::span<const StridedAxis> axes) {
  const StridedAxes merged = merge_axes(axes);
  if (merged.size() > kernels::Indexer::most_axes) {
    throw std::logic_error(fmt::format("an operand has {} axes that cannot be merged, and a kernel takes {}",
                                       merged.size(), kernels::Indexer::most_axes));
  }
  kernels::Indexer indexer{};
  for (const auto& [length, stride] : merged) {
    indexer.lengths[indexer.rank] = length;
    indexer.strides[indexer.rank++] = stride;
  }
  return indexer;
}

}  // namespace ganglion
