#pragma once

#include <vector>

#include "engine/project/graph.hpp"

namespace ganglion {

// Indexed by node.
struct Order {
  std::vector<std::vector<NodeId>> members;  // of a unit, in running order; nodes in or after a cycle are left out
  std::vector<std::vector<NodeId>> sources;  // the members of its unit that it depends on
};

// Wires decide, and addresses break ties, so the order of keys in the file never matters.
Order order_nodes(const Graph& graph, Diagnostics& diagnostics);

}  // namespace ganglion
