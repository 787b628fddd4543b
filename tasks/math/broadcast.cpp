#include "tasks/math/broadcast.hpp"

#include "kernels/math/broadcast.hpp"
#include "kernels/math/sums.hpp"

namespace ganglion::tasks {
namespace {

kernels::Axes axes_of(const BlockRef& block) {
  const auto length = [&](int axis) { return -axis <= block.rank() ? block.length(axis) : 1; };
  return {length(-4), length(-3), length(-2), length(-1)};
}

bool has_one_for_each_row(const BlockRef& input, const BlockRef& output) {
  return input.rank() == output.rank() && input.columns() == 1 && input.rows() == output.rows();
}

}  // namespace

void Broadcast::forward(Commands& commands) const {
  const BlockRef& from = input.value;
  const BlockRef& to = output.value;
  if (from.type() != ElementType::f32)
    return commands.launch(kernels::BroadcastDoubles{from, to, axes_of(from), axes_of(to), to.columns()}, to);
  if (has_one_for_each_row(from, to)) return commands.launch(kernels::FillRow{from, to}, to);
  commands.launch(kernels::Broadcast{from, to, axes_of(from), axes_of(to), to.columns()}, to);
}

void Broadcast::backward(Commands& commands) const {
  if (!input.delta) return;
  if (has_one_for_each_row(input.value, output.value))
    return commands.launch(kernels::AddSum{output.delta, input.delta}, output.value);
  commands.launch(kernels::BroadcastBackward{output.delta, input.delta, axes_of(input.value), axes_of(output.value)},
                  input.value.size(), output.value.size() / input.value.size());
}

}  // namespace ganglion::tasks
