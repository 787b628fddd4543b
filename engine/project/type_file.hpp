// A node type that a file declares: equations, a group or a rule for synapses, with constants and help. docs/library.md
// has the format. Such a node means the same as a plain node of its base type, which `plain_node` writes out.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/model/node_type.hpp"

namespace ganglion {

struct TypeFile {
  std::string path;  // as errors name it
  std::string text;
  yaml::Value tree;
  NodeType base;                       // Equations, Group or Synapses
  std::vector<std::string> constants;  // as formulas spell them; the type's first properties are these in lower case
  bool is_shipped = false;
};

// Whether a node's `type` names a file.
bool is_type_path(const std::string& type);

// Without a `name`, the type is a shipped one and has the file's. Throws an InputError that names the file and line.
NodeType parse_type_file(const std::string& text, const std::string& path, const Registry& registry,
                         const std::string& name = "");

// While a file stays as it is, this gives the same object to all who hold it.
std::shared_ptr<const NodeType> open_type_file(const std::string& path, const Registry& registry,
                                               const std::string& name);

// `definition` is the file's tree in these two, with the line numbers that a project gives it.

// What the node sets, or else the default. Null if there is neither.
const yaml::Value* constant_value(const std::string& constant, const yaml::Value& definition, const yaml::Value& node);

yaml::Value plain_node(const NodeType& type, const yaml::Value& definition, const yaml::Value& node);

}  // namespace ganglion
