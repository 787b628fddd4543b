#include "tasks/math/matmul.hpp"

#include "tasks/math/broadcast.hpp"

namespace ganglion::tasks {
namespace {

TensorView matrices_of(const BlockRef& stack, bool transposed) {
  return transposed ? TensorView(stack).transposed() : TensorView(stack);
}

BlockRef with_flat_matrices(const BlockRef& stack) {
  Shape shape = stack.shape();
  shape.pop_back();
  shape.back() *= stack.length(-1);
  return stack.reshaped(shape);
}

void add_gradient(Commands& commands, const BatchedMatMul::Factor& factor, const TensorView& a, const TensorView& b) {
  if (!factor.flow.delta) return;
  if (!factor.gradients) return commands.product(a, b, factor.flow.delta, Access::add);
  commands.product(a, b, factor.gradients, Access::write);
  const BlockRef each = with_flat_matrices(factor.gradients);
  const BlockRef sum = with_flat_matrices(factor.flow.delta);
  Broadcast{{sum, sum}, {each, each}}.backward(commands);
}

}  // namespace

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

void BatchedMatMul::forward(Commands& commands) const {
  commands.product(left.flow.value, matrices_of(right.flow.value, transposed), output.value, Access::write);
}

void BatchedMatMul::backward(Commands& commands) const {
  if (!output.delta) return;
  add_gradient(commands, left, output.delta, matrices_of(right.flow.value, !transposed));
  if (transposed) return add_gradient(commands, right, matrices_of(output.delta, true), left.flow.value);
  add_gradient(commands, right, matrices_of(left.flow.value, true), output.delta);
}

}  // namespace ganglion::tasks
