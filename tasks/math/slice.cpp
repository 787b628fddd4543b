#include "tasks/math/slice.hpp"

#include "kernels/math/combine.hpp"

namespace ganglion::tasks {

void Excerpt::forward(Commands& commands) const {
  commands.copy(input.value.from_column(first), output.value, rows, output.value.size() / rows);
}

void Excerpt::backward(Commands& commands) const {
  if (!input.delta) return;
  commands.launch(kernels::Accumulate{.input = output.delta, .total = input.delta.from_column(first)}, rows,
                  output.value.size() / rows);
}

}  // namespace ganglion::tasks
