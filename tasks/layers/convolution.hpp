#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"

namespace ganglion::tasks {

// A transposed convolution is the same three sums with its input as the maps and its output as the images.
struct ConvolutionLayer {
  // The patches are made for this many channels at a time, which bounds their memory. 0 if it needs none.
  static int channels_at_once(const Convolution& shape);

  Convolution shape;
  bool transposed;
  bool even_padding;
  Flow input;
  Flow weights;
  Flow output;

  // Scratch, as in kernels/layers/patches.hpp.
  Flow patches;
  Flow lines;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
