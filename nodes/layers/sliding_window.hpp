// The properties and shapes of nodes that slide a window over images.
#pragma once

#include <array>

#include "engine/model/node_builder.hpp"
#include "kernels/core/grid.hpp"

namespace ganglion::nodes {

using Pair = std::array<int, 2>;  // height, then width

struct Padding {
  Pair before;
  Pair after;
};

// A property that is one number or [height, width].
Property pair_property(const char* name, const char* help, const char* fallback, int least = 1);
Pair read_pair(const NodeBuilder& builder, const std::string& name);

Property padding_property(const char* help);
Padding read_padding(const NodeBuilder& builder);

// Port 0, refused unless it holds images.
Flow image_input(NodeBuilder& builder);

// For a layer that also takes sequences of images, and treats their time steps as further samples of the batch.
class Frames {
 public:
  explicit Frames(NodeBuilder& builder);

  const Flow& input() const { return input_; }

  // The shape of an output's block, and such a block with the batch and the time as one axis.
  Shape shape_for(std::int64_t channels, std::int64_t height, std::int64_t width) const;
  static Flow as_images(const Flow& flow);

 private:
  Flow input_;
  Shape leading_;
};

// Refuses a window that is larger than the padded image.
kernels::Window slide_over(const NodeBuilder& builder, Pair image, Pair size, Pair stride, Pair dilation,
                           Padding padding);

}  // namespace ganglion::nodes
