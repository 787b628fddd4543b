#include "engine/ir/tensor_view.hpp"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace ganglion {
namespace {

int checked_axis(const StridedLayout& layout, int axis) {
  if (axis < -layout.rank() || axis >= layout.rank())
    throw std::logic_error(fmt::format("the shape {} has no axis {}", shape_text(layout.shape()), axis));
  return axis < 0 ? axis + layout.rank() : axis;
}

}  // namespace

TensorView::TensorView(const BlockRef& whole) : block(whole.id()), layout(StridedLayout::dense(whole.shape())) {
  if (!whole || whole.offset() != 0 || whole.is_timed())
    throw std::logic_error("a tensor view starts from a whole block, and takes its own slices and time steps");
}

TensorView TensorView::transposed(int first, int second) const {
  TensorView result = *this;
  std::swap(result.layout.axes[checked_axis(layout, first)], result.layout.axes[checked_axis(layout, second)]);
  return result;
}

TensorView TensorView::sliced(int axis, int first, int count, int step) const {
  TensorView result = *this;
  StridedAxis& cut = result.layout.axes[checked_axis(layout, axis)];
  const std::int64_t last = first + (std::int64_t{count} - 1) * step;
  if (count < 1 || step == 0 || first < 0 || first >= cut.length || last < 0 || last >= cut.length) {
    throw std::logic_error(fmt::format("axis {} of {} has no {} indices from {} on in steps of {}", axis,
                                       shape_text(shape()), count, first, step));
  }
  result.layout.offset += first * cut.stride;
  cut = {count, count == 1 ? cut.stride : cut.stride * step};
  return result;
}

TensorView TensorView::at(int axis, int index) const {
  TensorView result = sliced(axis, index, 1);
  result.layout.axes.erase(result.layout.axes.begin() + checked_axis(layout, axis));
  return result;
}

TensorView TensorView::now(int axis) const {
  if (time) throw std::logic_error("a tensor view has one axis of time at most");
  TensorView result = at(axis, 0);
  result.time = layout.axis(axis);
  return result;
}

TensorView TensorView::reshaped(const Shape& shape) const {
  if (const std::optional<TensorView> view = seen_as(shape)) return *view;
  throw std::logic_error(
      fmt::format("these values of shape {} cannot be seen as {}", shape_text(this->shape()), shape_text(shape)));
}

std::optional<TensorView> TensorView::seen_as(const Shape& shape) const {
  if (element_count(shape) != layout.size()) return std::nullopt;
  TensorView result{block, StridedLayout::dense(shape, layout.offset), time};
  StridedAxes left = merge_axes(layout.axes);
  for (auto axis = result.layout.axes.rbegin(); axis != result.layout.axes.rend(); ++axis) {
    if (axis->length == 1) continue;
    if (left.back().length % axis->length != 0) return std::nullopt;
    axis->stride = left.back().stride;
    left.back().length /= axis->length;
    if (left.back().length == 1) {
      left.pop_back();
    } else {
      left.back().stride *= axis->length;
    }
  }
  return result;
}

TensorView TensorView::broadcast_to(const Shape& shape) const {
  const int added = static_cast<int>(shape.size()) - layout.rank();
  bool fits = added >= 0;
  TensorView result{block, {layout.offset, {}}, time};
  for (int axis = 0; fits && axis < std::ssize(shape); ++axis) {
    const StridedAxis own = axis < added ? StridedAxis{1, 0} : layout.axes[axis - added];
    fits = own.length == shape[axis] || own.length == 1;
    result.layout.axes.push_back({static_cast<int>(shape[axis]), own.length == shape[axis] ? own.stride : 0});
  }
  if (!fits) {
    throw std::logic_error(
        fmt::format("the shape {} does not broadcast to {}", shape_text(this->shape()), shape_text(shape)));
  }
  return result;
}

}  // namespace ganglion
