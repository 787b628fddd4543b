// Synapses whose code runs on their events. See kernels/spiking/plasticity.hpp.
#pragma once

#include "nodes/spiking/synapse_code.hpp"
#include "tasks/spiking/wiring.hpp"

namespace ganglion::spiking {

// The node has its lists already.
void add_plastic_synapses(NodeBuilder& builder, const BlockRef& pre, Wiring wiring, const ConnectionList& list,
                          const SynapseCode& code);

}  // namespace ganglion::spiking
