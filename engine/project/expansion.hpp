// A project together with the files of its groups and types.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/model/node_type.hpp"
#include "engine/project/diagnostics.hpp"
#include "engine/project/project.hpp"

namespace ganglion {

struct TypeUse {
  std::shared_ptr<const NodeType> type;
  std::shared_ptr<const yaml::Value> definition;  // its file's tree, with lines as the diagnostics count them
};

struct Expansion {
  // The nodes from files stand in their groups, a Stack holds its copies, and a type's constants are keys of their
  // node.
  yaml::Value tree;
  std::map<std::string, TypeUse> uses;  // by address, for the nodes whose type comes from a file that is sound

  // The same project with Equations and Group in place of those types and of Stack, so that it needs no file.
  yaml::Value plain() const;
};

Expansion expand_project(const Project& project, const Registry& registry, Diagnostics& diagnostics);

}  // namespace ganglion
