#include "tasks/layers/normalization.hpp"

#include "kernels/layers/normalization.hpp"
#include "kernels/math/join.hpp"

namespace ganglion::tasks {
namespace {

using kernels::ChannelTerm;

float values_of_a_channel(kernels::Channels channels) { return static_cast<float>(channels.outer * channels.inner); }

}  // namespace

void BatchNorm::forward(Commands& commands) const {
  const bool learning = commands.mode() == Mode::learning && !is_frozen;
  if (learning) {
    sums.set(commands, first_sum, input.value);
    sums.set(commands, second_sum, input.value, ChannelTerm::squared_deviation, first_sum);
    commands.launch(kernels::BatchStatistics{.sum = first_sum,
                                             .squared_deviations = second_sum,
                                             .centre = centre,
                                             .inverse_deviation = inverse_deviation,
                                             .mean = mean,
                                             .variance = variance,
                                             .count = values_of_a_channel(sums.channels),
                                             .momentum = momentum,
                                             .epsilon = epsilon},
                    mean);
  } else {
    commands.launch(
        kernels::StoredInverseDeviation{
            .variance = variance, .inverse_deviation = inverse_deviation, .epsilon = epsilon},
        variance);
  }
  commands.launch(kernels::NormalizeChannels{.input = input.value,
                                             .centre = learning ? centre : mean,
                                             .inverse_deviation = inverse_deviation,
                                             .scale = scale.value,
                                             .bias = bias.value,
                                             .normalized = normalized,
                                             .output = output.value,
                                             .inner = sums.channels.inner},
                  input.value);
}

void BatchNorm::backward(Commands& commands) const {
  sums.set(commands, delta_sum, output.delta);
  sums.set(commands, product_sum, output.delta, ChannelTerm::product, normalized);
  commands.launch(kernels::Accumulate{.input = delta_sum, .total = bias.delta}, delta_sum);
  commands.launch(kernels::Accumulate{.input = product_sum, .total = scale.delta}, product_sum);
  if (!input.delta) return;
  commands.launch(kernels::NormalizeChannelsBackward{.output_delta = output.delta,
                                                     .normalized = normalized,
                                                     .inverse_deviation = inverse_deviation,
                                                     .scale = scale.value,
                                                     .delta_sum = delta_sum,
                                                     .product_sum = product_sum,
                                                     .input_delta = input.delta,
                                                     .inner = sums.channels.inner,
                                                     .share = is_frozen ? 0 : 1 / values_of_a_channel(sums.channels)},
                  input.value);
}

void LayerNorm::forward(Commands& commands) const {
  commands.launch(kernels::NormalizeRow{.input = input.value,
                                        .scale = scale.value,
                                        .bias = bias.value,
                                        .normalized = normalized,
                                        .inverse_deviation = inverse_deviation,
                                        .output = output.value,
                                        .epsilon = epsilon},
                  input.value);
}

void LayerNorm::backward(Commands& commands) const {
  if (input.delta) {
    commands.launch(kernels::NormalizeRowBackward{.output_delta = output.delta,
                                                  .normalized = normalized,
                                                  .inverse_deviation = inverse_deviation,
                                                  .scale = scale.value,
                                                  .input_delta = input.delta},
                    input.value);
  }
  sums.add(commands, bias.delta, output.delta);
  sums.add(commands, scale.delta, output.delta, ChannelTerm::product, normalized);
}

}  // namespace ganglion::tasks
