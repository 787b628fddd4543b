// Patterns such as `body` or `layer1*`, with which a network picks some of the nodes in it.
#pragma once

#include <string>

#include "engine/project/graph.hpp"

namespace ganglion {

// A node that shares or follows another's weights has none of its own to learn.
bool may_learn(const Node& node);

// Whether it fits the node or a group around it, from inside the network. It may start with the network's address.
bool pattern_picks(const Graph& graph, NodeId network, const std::string& pattern, NodeId id);

// Throws a LineError unless it picks a node that can learn. `property` is the network's that holds it.
void require_pattern_picks(const Graph& graph, NodeId network, const std::string& property, const std::string& pattern);

// Whether it is a task by which a node changes its weights.
inline bool is_learning_task(const std::string& name) { return name == "update" || name == "rule"; }

// Whether the `freeze` or `train` of a network around the node keeps it from learning.
bool is_frozen_by_network(const Graph& graph, NodeId id);

// Switches off the learning tasks of those nodes.
void freeze_picked_nodes(Graph& graph);

}  // namespace ganglion
