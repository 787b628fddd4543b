// Some values of a block, seen as an array of any rank. As in NumPy, none of these operations copies a value, and a
// negative axis counts from the last. Each throws a std::logic_error if it does not fit the shape.
#pragma once

#include <optional>

#include "engine/ir/strided_layout.hpp"
#include "engine/model/block.hpp"

namespace ganglion {

struct TensorView {
  // In a Repeat of `length` turns, it moves on by `stride` values with each.
  using Time = std::optional<StridedAxis>;

  BlockId block;
  StridedLayout layout;
  Time time;

  // All of the block, in the shape of the reference.
  TensorView(const BlockRef& whole);  // NOLINT(google-explicit-constructor)
  TensorView(BlockId block, StridedLayout layout, Time time = {})
      : block(block), layout(std::move(layout)), time(time) {}

  Shape shape() const { return layout.shape(); }

  TensorView transposed(int first = -2, int second = -1) const;

  // `count` indices of the axis, from `first` on. A negative step runs backwards.
  TensorView sliced(int axis, int first, int count, int step = 1) const;

  // One index of the axis, which goes.
  TensorView at(int axis, int index) const;

  // In Commands::repeat, the index of the axis that is the current turn.
  TensorView now(int axis) const;

  // It may add axes of length 1 and split any axis, but joins only those whose values follow each other evenly.
  TensorView reshaped(const Shape& shape) const;
  std::optional<TensorView> seen_as(const Shape& shape) const;  // the same, but empty where that would throw

  // By NumPy's rule: axes are matched from the last, and one that is missing or of length 1 repeats.
  TensorView broadcast_to(const Shape& shape) const;
};

}  // namespace ganglion
