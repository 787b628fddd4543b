// The optimiser of a Network, as its properties choose it.
#pragma once

#include <memory>
#include <vector>

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

Property optimizer_property();
Property rate_property();
Property rate_factors_property();

// Those of every optimiser, and then the penalties and the clipping that all of them take.
std::vector<Property> hyperparameter_properties();

// Adds the network's task `schedule` too.
std::shared_ptr<Optimizer> add_optimizer(NodeBuilder& network);

}  // namespace ganglion::nodes
