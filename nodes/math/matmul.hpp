#pragma once

#include "engine/model/model.hpp"

namespace ganglion::nodes {

// The kind that the node's type declares, unless a shape changes it: a MatMul of stacks broadcasts both its inputs.
PortKind wired_port_kind(const Model& model, const Node& node, std::size_t port);

}  // namespace ganglion::nodes
