#include "tasks/layers/normalization.hpp"

#include <bit>

#include "kernels/layers/normalization.hpp"
#include "kernels/math/join.hpp"

namespace ganglion::tasks {
namespace {

using kernels::ChannelTerm;

float values_of_a_channel(kernels::Channels channels) { return static_cast<float>(channels.outer * channels.inner); }

// Without planes, the kernel's other form is the quicker one.
template <class Kernel>
void launch_by_channel(Commands& commands, const Kernel& kernel, const BlockRef& over) {
  if (kernel.inner > 1) return commands.launch(kernel, over);
  commands.launch(std::bit_cast<typename kernels::Traits<Kernel>::ChannelsLast>(kernel), over);
}

void add_weight_gradients(Commands& commands, const ChannelSums& delta_sums, const ChannelSums& product_sums,
                          const Flow& bias, const Flow& scale, const BlockRef& delta, const BlockRef& normalized) {
  if (bias.delta) {
    delta_sums.sum_parts(commands, ChannelTerm::value, delta);
    delta_sums.add_parts(commands, bias.delta);
  }
  if (!scale.delta) return;
  product_sums.sum_parts(commands, ChannelTerm::product, delta, normalized);
  product_sums.add_parts(commands, scale.delta);
}

}  // namespace

void BatchNorm::forward(Commands& commands) const {
  const kernels::Channels channels = moments.channels;
  const bool learning = commands.mode() == Mode::learning && !is_frozen;
  if (learning) {
    moments.sum_parts(commands, ChannelTerm::moments, input.value);
    commands.launch(kernels::BatchStatistics{.parts = moments.parts,
                                             .centre = centre,
                                             .inverse_deviation = inverse_deviation,
                                             .mean = mean,
                                             .variance = variance,
                                             .count = values_of_a_channel(channels),
                                             .momentum = momentum,
                                             .epsilon = epsilon},
                    channels.count, ChannelSums::parts_for(channels));
  } else {
    commands.launch(
        kernels::StoredInverseDeviation{
            .variance = variance, .inverse_deviation = inverse_deviation, .epsilon = epsilon},
        variance);
  }
  launch_by_channel(commands,
                    kernels::NormalizeChannels{.input = input.value,
                                               .centre = learning ? centre : mean,
                                               .inverse_deviation = inverse_deviation,
                                               .scale = scale.value,
                                               .bias = bias.value,
                                               .normalized = normalized,
                                               .output = output.value,
                                               .channels = channels.count,
                                               .inner = channels.inner},
                    input.value);
}

// Normalising the input again saves storing the result. A window would store either, and its checkpoints hold that one.
void BatchNorm::backward(Commands& commands) const {
  const kernels::Channels channels = moments.channels;
  const bool reads_input = commands.window() == 1 && !input_is_overwritten;
  const BlockRef& point = reads_input ? input.value : normalized;
  const BlockRef middle = !reads_input ? BlockRef{} : is_frozen ? mean : centre;
  delta_sums.sum_parts(commands, ChannelTerm::value, output.delta);
  product_sums.sum_parts(commands, ChannelTerm::product, output.delta, point, middle);
  commands.clear(delta_sum);
  commands.clear(product_sum);
  delta_sums.add_parts(commands, delta_sum);
  product_sums.add_parts(commands, product_sum, reads_input ? inverse_deviation : BlockRef{});
  commands.launch(kernels::Accumulate{.input = delta_sum, .total = bias.delta}, delta_sum);
  commands.launch(kernels::Accumulate{.input = product_sum, .total = scale.delta}, product_sum);
  if (!input.delta) return;
  launch_by_channel(commands,
                    kernels::NormalizeChannelsBackward{
                        .output_delta = output.delta,
                        .point = point,
                        .centre = middle,
                        .inverse_deviation = inverse_deviation,
                        .scale = scale.value,
                        .delta_sum = delta_sum,
                        .product_sum = product_sum,
                        .input_delta = input.delta,
                        .channels = channels.count,
                        .inner = channels.inner,
                        .share = is_frozen ? 0 : 1 / values_of_a_channel(channels),
                        .kind = reads_input ? kernels::NormPoint::input : kernels::NormPoint::normalized},
                    input.value);
}

void RowNorm::forward(Commands& commands) const {
  commands.launch(kernels::NormalizeRow{.input = input.value,
                                        .scale = scale.value,
                                        .bias = bias.value,
                                        .normalized = normalized,
                                        .inverse_deviation = inverse_deviation,
                                        .output = output.value,
                                        .epsilon = epsilon,
                                        .subtracts_mean = subtracts_mean ? 1 : 0},
                  rows, input.value.size() / rows);
}

void RowNorm::backward(Commands& commands) const {
  if (input.delta) {
    commands.launch(kernels::NormalizeRowBackward{.output_delta = output.delta,
                                                  .normalized = normalized,
                                                  .inverse_deviation = inverse_deviation,
                                                  .scale = scale.value,
                                                  .input_delta = input.delta,
                                                  .subtracts_mean = subtracts_mean ? 1 : 0},
                    rows, input.value.size() / rows);
  }
  add_weight_gradients(commands, delta_sums, product_sums, bias, scale, output.delta, normalized);
}

void ChannelScaling::forward(Commands& commands) const {
  const kernels::Channels channels = delta_sums.channels;
  launch_by_channel(commands,
                    kernels::NormalizeChannels{input.value, zeros, ones, scale.value, bias.value, scratch, output.value,
                                               channels.count, channels.inner},
                    input.value);
}

void ChannelScaling::backward(Commands& commands) const {
  const kernels::Channels channels = delta_sums.channels;
  add_weight_gradients(commands, delta_sums, product_sums, bias, scale, output.delta, input.value);
  if (!input.delta) return;
  launch_by_channel(commands,
                    kernels::NormalizeChannelsBackward{output.delta,
                                                       input.value,
                                                       {},
                                                       ones,
                                                       scale.value,
                                                       zeros,
                                                       zeros,
                                                       input.delta,
                                                       channels.count,
                                                       channels.inner,
                                                       0,
                                                       kernels::NormPoint::normalized},
                    input.value);
}

}  // namespace ganglion::tasks
