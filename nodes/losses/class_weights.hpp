#pragma once

#include <vector>

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

struct ClassWeights {
  std::vector<float> columns;  // for each of the input's; under a sigmoid, those of yes
  float of_no = 1;
};

// From the Loss's `class_weights`. All are 1 without it.
ClassWeights read_class_weights(const NodeBuilder& loss, bool has_sigmoid);

}  // namespace ganglion::nodes
