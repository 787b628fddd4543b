#include "tasks/math/join.hpp"

namespace ganglion::tasks {

void CombineForward::execute(Commands& commands) const {
  commands.launch(kernels::Combine{.left = left, .right = right, .output = output, .kind = operation}, output);
}

void CombineBackward::execute(Commands& commands) const {
  // A sum's derivative needs no values, which then need not be stored. A window's checkpoints hold them all the same.
  const bool needs_values =
      (operation != kernels::Operation::add && operation != kernels::Operation::subtract) || commands.window() > 1;
  for (const bool is_right : {false, true}) {
    const Flow& operand = is_right ? right : left;
    if (!operand.delta) continue;
    commands.launch(kernels::CombineBackward{.operand = needs_values ? operand.value : output_delta,
                                             .other = !needs_values ? output_delta
                                                      : is_right    ? left.value
                                                                    : right.value,
                                             .output_delta = output_delta,
                                             .operand_delta = operand.delta,
                                             .kind = operation,
                                             .is_right = is_right ? 1 : 0},
                    output_delta);
  }
}

void ConcatForward::execute(Commands& commands) const {
  int column = 0;
  for (const Flow& part : parts) {
    commands.copy(part.value, output.from_column(column), output.rows(), part.value.columns());
    column += part.value.columns();
  }
}

void ConcatBackward::execute(Commands& commands) const {
  int column = 0;
  for (const Flow& part : parts) {
    if (part.delta) {
      commands.launch(kernels::Accumulate{.input = output_delta.from_column(column), .total = part.delta}, part.value);
    }
    column += part.value.columns();
  }
}

}  // namespace ganglion::tasks
