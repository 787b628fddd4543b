#include "tasks/recurrent/recurrence.hpp"

#include "kernels/math/join.hpp"
#include "kernels/recurrent/reset.hpp"

namespace ganglion::tasks {
namespace {

std::vector<BlockRef> with(std::vector<BlockRef> blocks, const BlockRef& one_more) {
  blocks.push_back(one_more);
  return blocks;
}

}  // namespace

void Recurrence::reset_rows(Commands& commands, const BlockRef& block) const {
  if (!reset) return;
  commands.launch(kernels::ResetRows{.signal = reset, .values = block, .stride = reset.size() > 1 ? 1 : 0}, batch,
                  block.size() / batch);
}

void Recurrence::forward(Commands& commands) const {
  for (const BlockRef& state : with(states, hidden.value))
    stateful ? reset_rows(commands, state) : commands.clear(state);
  commands.repeat(steps, false, [&](Commands& step) {
    step.copy(hidden.value, hidden_before.now(), batch, cells);
    step.gemm({hidden.value}, {weights.value, true}, {product.value}, batch, gates, Access::write);
    if (bias.value) step.launch(kernels::AddBias{.bias = bias.value, .values = product.value}, batch, gates);
    if (norm) {
      norm->task.forward(step);
      step.copy(norm->task.normalized, norm->all_normalized.now(), batch, gates);
      step.copy(norm->task.inverse_deviation, norm->all_inverse_deviation.now(), 1, gates);
    }
    forward_cell(step);
    step.copy(hidden.value, output.value.now(), batch, cells);
  });
}

// product.delta always belongs to the time step after, which for a window's last time step may lie in the next step.
void Recurrence::backward(Commands& commands) const {
  const std::vector<BlockRef> carried = with(state_deltas, product.delta);
  const bool follows_next_step = stateful && commands.window() > 1;
  for (const BlockRef& delta : carried) {
    if (!stateful) commands.clear(delta);
  }
  commands.repeat(steps, true, [&](Commands& step) {
    if (steps > 1 || follows_next_step) {
      step.gemm({product.delta}, {weights.value}, {hidden.delta}, batch, cells, Access::write);
    } else {
      step.clear(hidden.delta);
    }
    backward_cell(step);
    if (norm) {
      step.copy(norm->all_normalized.now(), norm->task.normalized, batch, gates);
      step.copy(norm->all_inverse_deviation.now(), norm->task.inverse_deviation, 1, gates);
      step.clear(product.delta);
      norm->task.backward(step);
    }
    step.copy(product.delta, product_deltas.now(), batch, gates);
  });
  for (const BlockRef& delta : carried) {
    if (follows_next_step) reset_rows(commands, delta);
  }
  commands.gemm({product_deltas, true}, {hidden_before}, {weights.delta}, gates, cells, Access::add);
  if (bias.delta) commands.gemm({ones}, {product_deltas}, {bias.delta}, 1, gates, Access::add);
}

}  // namespace ganglion::tasks
