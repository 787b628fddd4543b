#include "tasks/layers/linear.hpp"

#include "kernels/math/join.hpp"

namespace ganglion::tasks {

void Linear::forward(Commands& commands) const {
  const int units = weights.value.length(0);
  const int rows = output.value.size() / units;
  commands.gemm({input.value}, {weights.value, true}, {output.value}, rows, units, Access::write);
  if (bias.value) commands.launch(kernels::AddBias{.bias = bias.value, .values = output.value}, rows, units);
}

void Linear::backward(Commands& commands) const {
  const int units = weights.value.length(0);
  const int features = weights.value.length(1);
  const int rows = output.value.size() / units;
  if (input.delta) commands.gemm({output.delta}, {weights.value}, {input.delta}, rows, features, Access::add);
  if (weights.delta) commands.gemm({output.delta, true}, {input.value}, {weights.delta}, units, features, Access::add);
  if (bias.delta) commands.gemm({ones}, {output.delta}, {bias.delta}, 1, units, Access::add);
}

}  // namespace ganglion::tasks
