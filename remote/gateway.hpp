// `ganglion serve`. It starts a run or finds one, and then passes bytes between its standard streams and the run's
// socket. The run is a process of its own, so it outlives the link.
#pragma once

#include "engine/model/node_type.hpp"

namespace ganglion::remote {

// The process must have no other thread yet, since it forks.
void serve_standard_streams(Registry& registry);

}  // namespace ganglion::remote
