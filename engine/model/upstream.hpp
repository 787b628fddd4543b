// Searches of the graph against the direction of its wires.
#pragma once

#include <set>
#include <vector>

#include "engine/model/model.hpp"

namespace ganglion {

// These nodes, and all that they depend on through wires or through properties that name a node.
std::set<NodeId> upstream_of(const Graph& graph, std::vector<NodeId> ends);

// The data sources that a node's rows come from. Weights do not carry rows.
std::set<NodeId> row_origins(const Model& model, NodeId node);

}  // namespace ganglion
