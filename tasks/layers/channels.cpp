#include "tasks/layers/channels.hpp"

#include <algorithm>
#include "kernels/layers/channels.hpp"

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

void ChannelSums::sum_parts(Commands& commands, kernels::ChannelTerm term, const BlockRef& values,
                            const BlockRef& other, const BlockRef& centre) const {
  commands.launch(kernels::SumChannel{values, other, centre, parts, channels, term},
                  channels.count * parts_for(channels), part_length(channels));
}

void ChannelSums::add_parts(Commands& commands, const BlockRef& sums, const BlockRef& factor) const {
  commands.launch(kernels::AddParts{parts, factor, sums}, channels.count, parts_for(channels));
}

void ChannelBiasForward::execute(Commands& commands) const {
  const kernels::Channels channels = channels_of(values);
  if (channels.inner == 1) return commands.launch(kernels::AddColumnBias{bias, values, channels.count, 1}, values);
  commands.launch(kernels::AddChannelBias{bias, values, channels.count, channels.inner}, values);
}

void ChannelBiasBackward::execute(Commands& commands) const {
  sums.sum_parts(commands, kernels::ChannelTerm::value, values_delta);
  sums.add_parts(commands, bias_delta);
}

}  // namespace ganglion::tasks
