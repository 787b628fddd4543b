#include "tasks/layers/channels.hpp"

#include <algorithm>

namespace ganglion::tasks {
namespace {

int part_length(kernels::Channels channels) {
  constexpr int values_of_a_part = 2048;
  constexpr int most_parts = 256;
  return std::min(channels.outer,
                  std::max((channels.outer + most_parts - 1) / most_parts, values_of_a_part / channels.inner));
}

}  // namespace

kernels::Channels channels_of(const BlockRef& block) {
  const int count = block.length(block.channel_axis());
  return {block.rows(), count, block.columns() / count};
}

int ChannelSums::parts_for(kernels::Channels channels) {
  return (channels.outer + part_length(channels) - 1) / part_length(channels);
}

void ChannelSums::add(Commands& commands, const BlockRef& sums, const BlockRef& values, kernels::ChannelTerm term,
                      const BlockRef& other) const {
  const int parts = parts_for(channels);
  if (parts > 1) commands.clear(partial);
  commands.launch(
      kernels::SumChannel{
          .values = values, .other = other, .sums = parts > 1 ? partial : sums, .channels = channels, .kind = term},
      parts * channels.count, part_length(channels));
  if (parts > 1) commands.gemm({ones}, {partial}, {sums}, 1, channels.count, Access::add);
}

void ChannelSums::set(Commands& commands, const BlockRef& sums, const BlockRef& values, kernels::ChannelTerm term,
                      const BlockRef& other) const {
  commands.clear(sums);
  add(commands, sums, values, term, other);
}

void ChannelBiasForward::execute(Commands& commands) const {
  commands.launch(kernels::AddChannelBias{.bias = bias, .values = values, .inner = channels_of(values).inner}, values);
}

}  // namespace ganglion::tasks
