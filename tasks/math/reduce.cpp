#include "tasks/math/reduce.hpp"

#include "kernels/layers/patches.hpp"

namespace ganglion::tasks {
namespace {

void add_transposed(Commands& commands, const BlockRef& from, const BlockRef& to, int rows) {
  commands.launch(kernels::SwapAxes{.input = from, .output = to, .rows = rows, .size = 1}, rows, to.size() / rows);
}

}  // namespace

void Reduce::forward(Commands& commands) const {
  commands.launch(kernels::ReduceRows{input.value, output.value, reduction}, output.value.size(),
                  input.value.size() / output.value.size());
}

void Reduce::backward(Commands& commands) const {
  if (!output.delta) return;
  commands.launch(kernels::ReduceRowsBackward{input.value, output.value, output.delta, input.delta, reduction},
                  output.value.size(), input.value.size() / output.value.size());
}

void SwapBatchAxis::forward(Commands& commands) const {
  commands.clear(output.value);
  add_transposed(commands, input.value, output.value, output.value.length(0));
}

void SwapBatchAxis::backward(Commands& commands) const {
  if (input.delta) add_transposed(commands, output.delta, input.delta, input.value.length(0));
}

}  // namespace ganglion::tasks
