#include "tasks/math/slice.hpp"

#include "kernels/math/join.hpp"

namespace ganglion::tasks {

void Slice::forward(Commands& commands) const {
  commands.copy(input.value.from_column(first), output.value, rows, output.value.size() / rows);
}

void Slice::backward(Commands& commands) const {
  if (!input.delta) return;
  commands.launch(kernels::Accumulate{.input = output.delta, .total = input.delta.from_column(first)}, rows,
                  output.value.size() / rows);
}

}  // namespace ganglion::tasks
