#include "tasks/layers/linear.hpp"

#include "kernels/math/join.hpp"

namespace ganglion::tasks {

namespace {

int units_of(const Linear& task) {
  return task.output.value.size() / (task.input.value.size() / task.weights.value.length(1));
}

Matrix rows_of_weights(const Linear& task, const BlockRef& weights, bool transposed) {
  return {weights, transposed, task.first_unit * weights.length(1), weights.length(1)};
}

}  // namespace

void Linear::forward(Commands& commands) const {
  const int units = units_of(*this);
  const int rows = output.value.size() / units;
  commands.gemm({input.value}, rows_of_weights(*this, weights.value, true), {output.value}, rows, units, Access::write);
  if (bias.value) commands.launch(kernels::AddBias{bias.value.from_column(first_unit), output.value}, rows, units);
}

void Linear::backward(Commands& commands) const {
  const int units = units_of(*this);
  const int features = weights.value.length(1);
  const int rows = output.value.size() / units;
  if (input.delta)
    commands.gemm({output.delta}, rows_of_weights(*this, weights.value, false), {input.delta}, rows, features,
                  Access::add);
  if (weights.delta)
    commands.gemm({output.delta, true}, {input.value}, rows_of_weights(*this, weights.delta, false), units, features,
                  Access::add);
  if (bias.delta) commands.gemm({ones}, {output.delta}, {bias.delta, false, first_unit, units}, 1, units, Access::add);
}

}  // namespace ganglion::tasks
