#pragma once

#include "engine/project/graph.hpp"

namespace ganglion {

// Lets each node of a group with `share` use the weights of its namesake in that other group.
void link_shared_groups(Graph& graph, Diagnostics& diagnostics);

}  // namespace ganglion
