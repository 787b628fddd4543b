#pragma once

#include "engine/project/graph.hpp"

namespace ganglion {

// Resolves a node's `inputs`, which may be null, and its properties that name other nodes.
void connect(Graph& graph, NodeId id, const yaml::Value* inputs, Diagnostics& diagnostics);

// The node that a name means at `consumer`.
std::optional<NodeId> find_node(const Graph& graph, NodeId consumer, const std::string& name);

// Throws a LineError. Empty if it names a group's input that has an error of its own.
std::optional<Wire> read_wire(const Graph& graph, NodeId consumer, const yaml::Value& source);

// Follows one of a group's `outputs`, or with an empty name its first, to a block of a node inside. Throws a LineError.
Wire group_output(const Graph& graph, NodeId group, const std::string& name, int line);

// What is written for each port, or null. A type that names its inputs gets their `names`. Throws a LineError.
std::vector<const yaml::Value*> written_sources(const NodeType& type, const yaml::Value* inputs,
                                                std::vector<std::string>& names);

}  // namespace ganglion
