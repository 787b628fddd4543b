#pragma once

#include "engine/node_type.hpp"

namespace ganglion {

// Every node type that comes with Ganglion.
const Registry& standard_nodes();

namespace nodes {

NodeType dataset();
NodeType constant();
NodeType random();
NodeType group();
NodeType network();
NodeType dense();
NodeType activation();
NodeType dropout();
NodeType join();
NodeType loss();

}  // namespace nodes
}  // namespace ganglion
