#pragma once

#include "engine/graph.hpp"

namespace ganglion {

// Resolves a node's `inputs`, which may be null, and its properties that name other nodes.
void connect(Graph& graph, NodeId id, const yaml::Value* inputs, Diagnostics& diagnostics);

}  // namespace ganglion
