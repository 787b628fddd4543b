#include "tasks/math/matmul.hpp"

namespace ganglion::tasks {

void MatMul::forward(Commands& commands) const {
  commands.gemm({left.value}, {right.value, transposed}, {output.value}, output.value.rows(), output.value.columns(),
                Access::write);
}

void MatMul::backward(Commands& commands) const {
  const int columns = output.value.columns();
  const int depth = left.value.columns();
  if (left.delta)
    commands.gemm({output.delta}, {right.value, !transposed}, {left.delta}, output.value.rows(), depth, Access::add);
  if (!right.delta) return;
  if (transposed) return commands.gemm({output.delta, true}, {left.value}, {right.delta}, columns, depth, Access::add);
  commands.gemm({left.value, true}, {output.delta}, {right.delta}, depth, columns, Access::add);
}

}  // namespace ganglion::tasks
