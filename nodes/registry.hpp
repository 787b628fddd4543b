#pragma once

#include "engine/model/node_type.hpp"

namespace ganglion {

// Every node type that comes with Ganglion.
const Registry& standard_nodes();

}  // namespace ganglion
