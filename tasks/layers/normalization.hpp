#pragma once

#include "engine/model/flow.hpp"
#include "tasks/layers/channels.hpp"

namespace ganglion::tasks {

struct Normalization {
  Flow input;
  Flow output;
  Flow scale;
  Flow bias;
  float epsilon;
  BlockRef normalized;
  BlockRef inverse_deviation;
  ChannelSums delta_sums;
  ChannelSums product_sums;
};

struct BatchNorm : Normalization {
  BlockRef mean;
  BlockRef variance;
  float momentum;
  bool is_frozen;  // it then keeps its statistics, and normalises with them

  // Scratch, for each channel.
  ChannelSums moments;
  BlockRef centre;
  BlockRef delta_sum;
  BlockRef product_sum;

  bool input_is_overwritten = false;  // before the backward pass

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

// Of each of `rows` equal parts of the input. A scale or bias without a delta is a constant.
struct RowNorm : Normalization {
  int rows;
  bool subtracts_mean;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

// A scale and a bias for each channel.
struct ChannelScaling {
  Flow input;
  Flow output;
  Flow scale;
  Flow bias;
  BlockRef zeros;  // one for each channel
  BlockRef ones;
  BlockRef scratch;  // in the input's shape
  ChannelSums delta_sums;
  ChannelSums product_sums;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
