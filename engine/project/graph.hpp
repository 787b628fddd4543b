// A project's nodes with their types, properties and wires resolved. It holds no shapes and no memory.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/ir/command.hpp"
#include "engine/model/node_type.hpp"
#include "engine/project/diagnostics.hpp"
#include "engine/project/project.hpp"

namespace ganglion {

using NodeId = int;

// The project itself, which is the outermost unit.
constexpr NodeId root_node = 0;

struct Wire {
  NodeId source;
  std::string block;
  int line;
  NodeId through = root_node;  // the group whose input it names, if any
};

struct Node {
  std::string address;
  const NodeType* type = nullptr;
  int line = 0;
  NodeId parent = root_node;
  NodeId unit = root_node;  // the nearest one around it
  Properties properties;
  std::vector<std::optional<Wire>> inputs;   // in port order
  std::vector<std::string> input_names;      // of a type that names its inputs, or comes from a file
  std::map<std::string, NodeId> references;  // for properties that name a node
  std::set<std::string> tasks_off;
  bool valid = true;

  bool runs_ahead() const { return valid && type != nullptr && type->runs_ahead && type->runs_ahead(properties); }
  bool stops_gradient() const {
    return valid && type != nullptr && type->traits.stops_gradient != nullptr &&
           type->traits.stops_gradient(properties);
  }
  std::vector<Described> declared_blocks() const;
  std::string first_block() const;    // which a wire carries unless it names another; empty if there is none
  const NodeType* base_type() const;  // Equations or Group for a type from a file, and else its own
  bool is(Nesting nesting) const { return type != nullptr && type->nesting == nesting; }
};

struct Graph {
  std::filesystem::path folder;
  std::vector<std::string> files;                           // the project's, and then those of its groups and types
  std::vector<std::shared_ptr<const NodeType>> file_types;  // the ones that its nodes have, shipped or not
  std::string name;
  std::int64_t seed = 0;
  std::optional<std::int64_t> steps;
  Precision precision = Precision::tf32;
  std::vector<Node> nodes;
  std::unordered_map<std::string, NodeId> by_address;
};

// In any case. Null if there is none.
const NodeType* find_type(const Registry& registry, const std::string& name);

// The node at the end of a chain of `share`, or the node itself. In a circle it is one that shares too.
NodeId weights_owner(const Graph& graph, NodeId id);

bool is_node_name(const std::string& name);

// The top-level keys, other than `nodes` and `editor`. Their values are the root node's properties.
const std::vector<Property>& project_properties();

// Reads what it can, and marks the nodes with errors as not valid. The registry must outlive the graph.
Graph read_graph(const Project& project, const Registry& registry, Diagnostics& diagnostics);

}  // namespace ganglion
