#include "tasks/optimizers/regularization.hpp"

#include "kernels/math/sums.hpp"
#include "kernels/optimizers/regularization.hpp"

namespace ganglion::tasks {

void MeasureGradient::execute(Commands& commands) const {
  commands.launch(kernels::SumSquares{.input = gradient, .total = row_squares}, gradient);
  commands.launch(kernels::AddSum{.input = row_squares, .total = squared_norm}, 1, row_squares.size());
}

void Regularization::apply(Commands& commands, const Flow& weight, bool is_penalized) const {
  const auto launch = [&](const auto& kernel) { commands.launch(kernel, weight.value); };
  const BlockRef& gradient = weight.delta;
  if (clip_norm > 0) launch(kernels::ClipNorm{.squared_norm = squared_norm, .gradient = gradient, .limit = clip_norm});
  if (clip_value > 0) launch(kernels::ClipValue{.gradient = gradient, .limit = clip_value});
  if (is_penalized && (l1 > 0 || l2 > 0))
    launch(kernels::Penalize{.weight = weight.value, .gradient = gradient, .l1 = l1, .l2 = l2});
}

}  // namespace ganglion::tasks
