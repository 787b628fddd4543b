#include "tests/engine/mirror.hpp"

#include <numeric>

#include "kernels/math/join.hpp"

namespace ganglion::test {

BlockRef Mirror::block(const Shape& shape, int most) {
  return bench_.output(shape, expected_.emplace_back(whole_numbers(random_, element_count(shape), most)));
}

BlockRef Mirror::temporary(const BlockRef& source) {
  expected_.emplace_back(source.size());
  BlockRef result = bench_.scratch(source.shape());
  copy(source, result);
  return result;
}

TensorView Mirror::scattered(const Shape& shape, int odds, bool may_step) {
  const int rank = static_cast<int>(shape.size());
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  for (int axis = 1; axis < rank; ++axis) {
    if (below(odds) == 0) std::swap(order[axis], order[below(axis)]);
  }
  Shape stored;
  std::vector<int> steps;
  for (const int axis : order) {
    steps.push_back(may_step && below(odds) == 0 ? std::array{2, 3, -1, -2}.at(below(4)) : 1);
    stored.push_back(shape[axis] * std::abs(steps.back()) + (below(odds) == 0 ? 1 + below(3) : 0));
  }
  TensorView view = block(stored);
  for (int axis = 0; axis < rank; ++axis) {
    const int count = static_cast<int>(shape[order[axis]]);
    const int span = (count - 1) * std::abs(steps[axis]);
    const int lowest = below(static_cast<int>(stored[axis]) - span);
    view = view.sliced(axis, steps[axis] < 0 ? lowest + span : lowest, count, steps[axis]);
  }
  TensorView ordered = view;
  for (int axis = 0; axis < rank; ++axis) ordered.layout.axes[order[axis]] = view.layout.axes[axis];
  return ordered;
}

Values Mirror::read(const TensorView& view, const Shape& shape) const {
  Values values;
  for (const int index : indices_of(view.broadcast_to(shape).layout)) values.push_back(expected_[view.block].at(index));
  return values;
}

void Mirror::write(const TensorView& view, const Values& values, Access access) {
  const float* next = values.data();
  for (const int index : indices_of(view.layout)) {
    float& value = expected_[view.block].at(index);
    value = (access == Access::add ? value : 0) + *next++;
  }
}

void Mirror::clear(const BlockRef& block) {
  bench_.commands.clear(block);
  std::ranges::fill(expected_[block.id()], 0);
}

void Mirror::copy(const TensorView& from, const TensorView& to) {
  bench_.commands.copy(from, to);
  write(to, read(from, to.shape()), Access::write);
}

void Mirror::add(const TensorView& from, const TensorView& to) {
  Commands& commands = bench_.commands;
  commands.launch(kernels::Accumulate{commands.view(from), commands.view(to)}, to.shape());
  write(to, read(from, to.shape()), Access::add);
}

void Mirror::subtract(const TensorView& left, const TensorView& right, const TensorView& to) {
  Commands& commands = bench_.commands;
  commands.launch(
      kernels::Combine{commands.view(left), commands.view(right), commands.view(to), kernels::Operation::subtract},
      to.shape());
  Values values = read(left, to.shape());
  std::ranges::transform(values, read(right, to.shape()), values.begin(), std::minus{});
  write(to, values, Access::write);
}

void Mirror::product(const TensorView& a, const TensorView& b, const TensorView& result, Access access) {
  bench_.commands.product(a, b, result, access);
  const std::int64_t rows = result.layout.axis(-2).length;
  const std::int64_t columns = result.layout.axis(-1).length;
  const std::int64_t depth = a.layout.axis(-1).length;
  Shape shape = result.shape();
  shape.back() = depth;
  const Values left = read(a, shape);
  shape.back() = columns;
  shape[shape.size() - 2] = depth;
  const Values right = read(b, shape);
  Values sums(result.layout.size());
  for (std::int64_t index = 0; index < std::ssize(sums); ++index) {
    const float* row = &left[index / columns * depth];
    const float* column = &right[index / (rows * columns) * depth * columns + index % columns];
    for (std::int64_t k = 0; k < depth; ++k) sums[index] += row[k] * column[k * columns];
  }
  write(result, sums, access);
}

void Mirror::expect_same_on(const BackendRequest& request) const {
  const std::vector<Array> results = bench_.run(request);
  for (std::size_t id = 0; id < results.size(); ++id) {
    if (!bench_.kept[id]) continue;
    EXPECT_EQ(floats(results[id]), expected_[id]) << "in block " << id << " of shape " << shape_text(results[id].shape);
  }
}

}  // namespace ganglion::test
