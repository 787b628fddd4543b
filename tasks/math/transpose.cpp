#include "tasks/math/transpose.hpp"

#include <array>

#include "kernels/math/transpose.hpp"

namespace ganglion::tasks {
namespace {

static_assert(Permute::most_axes == kernels::PermuteAxes::most_axes);

void add_rearranged(Commands& commands, const BlockRef& from, const BlockRef& to, const Shape& order,
                    bool reverses_first) {
  const Shape& shape = from.shape();
  std::array<kernels::Stride, Permute::most_axes> axes{};
  axes.fill({1, 0});
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    const auto own = shape.begin() + 1 + order[axis];
    axes.at(axis) = {static_cast<int>(*own), static_cast<int>(element_count({own + 1, shape.end()}))};
  }
  const int start = reverses_first ? (axes[0].length - 1) * axes[0].step : 0;
  if (reverses_first) axes[0].step *= -1;
  const int size = from.size() / from.length(0);
  commands.launch(kernels::PermuteAxes{from, to, size, start, axes[0], axes[1], axes[2], axes[3], axes[4]},
                  from.length(0), size);
}

}  // namespace

void Permute::forward(Commands& commands) const {
  commands.clear(output.value.reshaped({output.value.length(0), output.value.size() / output.value.length(0)}));
  add_rearranged(commands, input.value, output.value, order, reverses_first);
}

void Permute::backward(Commands& commands) const {
  if (!input.delta) return;
  Shape inverse(order.size());
  for (std::int64_t axis = 0; axis < std::ssize(order); ++axis) inverse[order[axis]] = axis;
  add_rearranged(commands, output.delta, input.delta, inverse, reverses_first);
}

}  // namespace ganglion::tasks
