#include "tasks/excerpt.hpp"

#include "kernels/combine.hpp"

namespace ganglion::tasks {

void Excerpt::forward(Commands& commands) const {
  const int batch = output.value.length(0);
  commands.copy(input.value.from_column(first), output.value, batch, output.value.size() / batch);
}

void Excerpt::backward(Commands& commands) const {
  if (!input.delta) return;
  const int batch = output.value.length(0);
  commands.launch(kernels::Accumulate{.input = output.delta, .total = input.delta.from_column(first)}, batch,
                  output.value.size() / batch);
}

}  // namespace ganglion::tasks
