#include "tasks/equations/storage.hpp"

namespace ganglion::equations {
namespace {

TensorView with_first_axes_swapped(const TensorView& view) {
  return view.layout.rank() > 1 ? view.transposed(0, 1) : view;
}

}  // namespace

TensorView Located::as_sequence(int time_steps) const {
  TensorView timed = view;
  if (!has_time) timed.layout.axes.insert(timed.layout.axes.begin(), {time_steps, 0});
  return with_first_axes_swapped(timed);
}

std::optional<Located> viewed(const Term& term, Located input) {
  StridedAxes& axes = input.view.layout.axes;
  const int time = input.has_time ? 1 : 0;
  Shape shape = term.shape;
  if (input.has_time) shape.insert(shape.begin(), axes.front().length);
  switch (term.op) {
    case Op::broadcast:
      axes.insert(axes.begin() + time, shape.size() - axes.size(), {1, 0});
      input.view = input.view.broadcast_to(shape);
      break;
    case Op::reshape: {
      const std::optional<TensorView> reshaped = input.view.seen_as(shape);
      if (!reshaped) return std::nullopt;
      input.view = *reshaped;
      break;
    }
    case Op::permute: {
      const StridedAxes before = axes;
      for (std::size_t axis = 0; axis < term.parameters.size(); ++axis)
        axes[axis + time] = before[term.parameters[axis] + time];
      break;
    }
    case Op::slice: {
      const int axis = term.parameters[0] + time;
      input.view = input.view.sliced(axis, term.parameters[1], static_cast<int>(shape[axis]), term.parameters[2]);
      break;
    }
    default: break;
  }
  return input;
}

Shape Storage::block_shape(Shape shape, bool has_time) const {
  if (shape.empty()) shape = {1};
  if (has_time) shape.insert(shape.begin() + 1, time_steps_);
  return shape;
}

Located Storage::locate(const BlockRef& block, const Shape& shape, bool has_time) const {
  if (!has_time) return {TensorView(block.reshaped(shape))};
  return {with_first_axes_swapped(block.reshaped(shape.empty() ? Shape{time_steps_} : block_shape(shape, true))), true};
}

BlockRef Storage::add_scratch(const Shape& shape, ElementType type) {
  return builder_.add_block(fmt::format("term-{}", ++blocks_), Role::scratch, block_shape(shape, false), type);
}

Located Storage::add_scratch(const Shape& shape, bool has_time) {
  return locate(add_scratch(block_shape(shape, has_time)), shape, has_time);
}

BlockRef Storage::add_constant(Array values) {
  return builder_.add_constant(fmt::format("term-{}", ++blocks_), std::move(values));
}

BlockRef Storage::ones(int count) {
  BlockRef& known = ones_[count];
  if (!known) known = add_constant(Array::of_floats({1, count}, std::vector<float>(count, 1)));
  return known;
}

BlockRef Storage::live_number(TermId term, double value) {
  BlockRef& known = live_numbers_[term];
  if (!known) known = add_constant(Array::of_floats({1}, std::vector{static_cast<float>(value)}));
  return known;
}

BlockRef Storage::whole_block(const TensorView& view) const {
  const BlockRef whole = block(view.block);
  const StridedAxes axes = merge_axes(view.layout.axes);
  const bool is_whole = !view.time && view.layout.size() == whole.size() &&
                        (axes.empty() || (axes.size() == 1 && axes.front().stride == 1));
  return is_whole ? whole : BlockRef{};
}

BlockRef Storage::dense(const TensorView& view, Steps& steps) {
  if (BlockRef whole = whole_block(view)) return whole;
  BlockRef copied = add_scratch(view.shape());
  steps.emplace_back([view, to = copied.reshaped(view.shape())](Commands& commands) { commands.copy(view, to); });
  return copied;
}

}  // namespace ganglion::equations
