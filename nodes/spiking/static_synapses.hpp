// Synapses whose weights never change. A spike goes through its connections at once, and their sums wait in a ring.
#pragma once

#include "nodes/spiking/projections.hpp"

namespace ganglion::spiking {

// The node has its lists already.
void add_listed_synapses(NodeBuilder& builder, const BlockRef& pre, Wiring wiring, const ConnectionList& list);

void add_drawn_synapses(NodeBuilder& builder, const BlockRef& pre, Wiring wiring, std::vector<Projection> projections);

}  // namespace ganglion::spiking
