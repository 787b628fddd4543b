#pragma once

#include "engine/model/node_type.hpp"

namespace ganglion::nodes {

// Makes a Loss warn of wiring around it that runs, but is surely a slip.
NodeType with_loss_warnings(NodeType loss);

}  // namespace ganglion::nodes
