#include "tasks/linear.hpp"

#include "kernels/combine.hpp"

namespace ganglion::tasks {

void LinearForward::execute(Commands& commands) const {
  const int units = weights.length(0);
  const int rows = output.size() / units;
  commands.gemm({input}, {weights, true}, output, rows, units, Access::write);
  if (bias) commands.launch(kernels::AddBias{.bias = bias, .values = output}, rows, units);
}

void LinearBackward::execute(Commands& commands) const {
  const int units = weights.value.length(0);
  const int features = weights.value.length(1);
  const int rows = output_delta.size() / units;
  if (input.delta) commands.gemm({output_delta}, {weights.value}, input.delta, rows, features, Access::add);
  commands.gemm({output_delta, true}, {input.value}, weights.delta, units, features, Access::add);
  if (bias_delta) commands.gemm({ones}, {output_delta}, bias_delta, 1, units, Access::add);
}

}  // namespace ganglion::tasks
