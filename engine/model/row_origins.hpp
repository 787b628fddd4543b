#pragma once

#include <set>

#include "engine/model/model.hpp"

namespace ganglion {

// The data sources that a node's rows come from. Weights do not carry rows.
std::set<NodeId> row_origins(const Model& model, NodeId node);

}  // namespace ganglion
