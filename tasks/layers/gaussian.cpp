#include "tasks/layers/gaussian.hpp"

#include "kernels/layers/gaussian.hpp"
#include "kernels/math/sums.hpp"

namespace ganglion::tasks {

void Gaussian::forward(Commands& commands) const {
  commands.launch(kernels::GaussianSample{.input = input.value,
                                          .noise = noise.value,
                                          .generate = generate,
                                          .output = output.value,
                                          .divergence = row_divergences,
                                          .sigma = sigma},
                  output.value);
  commands.launch(kernels::Average{.totals = row_divergences, .counts = {}, .average = divergence}, 1,
                  row_divergences.size());
}

void Gaussian::backward(Commands& commands) const {
  if (!output.delta) return;
  const float share =
      commands.batch_share() / static_cast<float>(output.value.rows()) / static_cast<float>(commands.window());
  commands.launch(kernels::GaussianBackward{.input = input.value,
                                            .noise = noise.value,
                                            .generate = generate,
                                            .output_delta = output.delta,
                                            .input_delta = input.delta,
                                            .noise_delta = noise.delta,
                                            .sigma = sigma,
                                            .divergence_weight = divergence_weight * share},
                  output.value);
}

}  // namespace ganglion::tasks
