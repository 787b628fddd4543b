// How the constants of a group's type reach the nodes inside it. A property that names a constant takes its value, and
// one that takes numbers may be a formula of constants. Equations and formulas get the constants that they name. A
// constant that is a map is a node, which an inner node becomes by naming it as its `type`.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/model/node_type.hpp"

namespace ganglion {

// Null if it is not known.
using TypeOfNode = std::function<const NodeType*(const yaml::Value& node)>;

// Changes the `nodes` of `members` for one `node` of the type, and returns the constants that none of them uses.
// Throws a LineError.
std::vector<std::string> apply_constants(const NodeType& type, const yaml::Value& definition, const yaml::Value& node,
                                         yaml::Value& members, const TypeOfNode& type_of);

}  // namespace ganglion
