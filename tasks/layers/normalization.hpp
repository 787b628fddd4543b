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
  ChannelSums sums;
};

struct BatchNorm : Normalization {
  BlockRef mean;
  BlockRef variance;
  float momentum;
  bool is_frozen;  // it then keeps its statistics, and normalises with them

  // Scratch, a value for each channel.
  BlockRef centre;
  BlockRef first_sum;
  BlockRef second_sum;
  BlockRef delta_sum;
  BlockRef product_sum;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

struct LayerNorm : Normalization {
  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
