#include "tasks/layers/pooling.hpp"

#include "kernels/layers/pooling.hpp"

namespace ganglion::tasks {

void Pooling::forward(Commands& commands) const {
  const int channels = input.value.length(1);
  if (winners) {
    commands.launch(
        kernels::MaxPool{
            .images = input.value, .output = output.value, .winners = winners, .window = window, .channels = channels},
        output.value);
  } else {
    commands.launch(
        kernels::AveragePool{.images = input.value, .output = output.value, .window = window, .channels = channels},
        output.value);
  }
}

void Pooling::backward(Commands& commands) const {
  if (!input.delta) return;
  commands.launch(kernels::PoolBackward{.output_delta = output.delta,
                                        .winners = winners,
                                        .input_delta = input.delta,
                                        .window = window,
                                        .channels = input.value.length(1),
                                        .is_max = winners ? 1 : 0},
                  input.value);
}

}  // namespace ganglion::tasks
