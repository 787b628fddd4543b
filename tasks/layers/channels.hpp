#pragma once

#include "engine/ir/commands.hpp"
#include "kernels/core/channel_sums.hpp"

namespace ganglion::tasks {

// The channels of an image, or the features of anything else.
kernels::Channels channels_of(const BlockRef& block);

// Sums a block over everything but its channels, in parts if it is long.
struct ChannelSums {
  static int parts_for(kernels::Channels channels);

  kernels::Channels channels;
  BlockRef parts;  // [channels, parts], or with the moments of each part

  void sum_parts(Commands& commands, kernels::ChannelTerm term, const BlockRef& values, const BlockRef& other = {},
                 const BlockRef& centre = {}) const;

  // Adds the sum of the parts to `sums`, times a factor for each channel if there is one.
  void add_parts(Commands& commands, const BlockRef& sums, const BlockRef& factor = {}) const;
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

  void execute(Commands& commands) const;
};

}  // namespace ganglion::tasks
