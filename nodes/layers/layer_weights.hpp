// The weights and bias of a layer that may share another's, or keep a lagging copy of them.
#pragma once

#include <utility>

#include "nodes/layers/initializers.hpp"

namespace ganglion::nodes {

// Appends `use_bias`, `share`, `follow` and its settings, and `initializer`.
std::vector<Property> with_layer_weights(std::vector<Property> properties);

// The bias may be empty. Neither has a delta unless the layer is trained.
std::pair<Flow, Flow> add_layer_weights(NodeBuilder& builder, const Shape& shape, int units, Fan fan,
                                        const tasks::Activation& activation);

}  // namespace ganglion::nodes
