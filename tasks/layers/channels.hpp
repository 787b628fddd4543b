#pragma once

#include "engine/ir/commands.hpp"
#include "kernels/layers/channels.hpp"

namespace ganglion::tasks {

// The channels of an image, or the features of anything else.
kernels::Channels channels_of(const BlockRef& block);

// Sums a block over everything but its channels, in parts if it is long.
struct ChannelSums {
  static int parts_for(kernels::Channels channels);

  kernels::Channels channels;
  BlockRef ones;     // one for each part
  BlockRef partial;  // [parts, channels]

  void add(Commands& commands, const BlockRef& sums, const BlockRef& values, kernels::ChannelTerm term = {},
           const BlockRef& other = {}) const;
  void set(Commands& commands, const BlockRef& sums, const BlockRef& values, kernels::ChannelTerm term = {},
           const BlockRef& other = {}) const;
};

struct ChannelBiasForward {
  BlockRef bias;
  BlockRef values;

  void execute(Commands& commands) const;
};

struct ChannelBiasBackward {
  ChannelSums sums;
  BlockRef values_delta;
  BlockRef bias_delta;

  void execute(Commands& commands) const { sums.add(commands, bias_delta, values_delta); }
};

}  // namespace ganglion::tasks
