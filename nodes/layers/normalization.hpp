#pragma once

#include "engine/model/node_builder.hpp"
#include "tasks/layers/normalization.hpp"

namespace ganglion::nodes {

// `momentum` and `epsilon`.
std::vector<Property> batch_norm_properties();

// The names of the blocks that these add begin with `prefix`.
tasks::ChannelSums add_channel_sums(NodeBuilder& builder, const std::string& prefix, kernels::Channels channels);
tasks::BatchNorm add_batch_norm(NodeBuilder& builder, const std::string& prefix, const Flow& input, const Flow& output);

}  // namespace ganglion::nodes
