// The statements by which a resident kernel uses the SpikeRoute of kernels/core/spike_route.cuh.
#pragma once

#include "engine/cuda/codegen/resident_storage.hpp"

namespace ganglion::cuda {

// Declares each route under the name of its ring, and opens, flushes and closes it.
void write_spike_routes(const resident::Residence& residence, Symbols& symbols,
                        const std::function<std::string(BlockId)>& in_memory, ResidentStorage& storage);

// For the `index`th of `count` routes that deliver in one phase. They share out the warps.
void write_delivery(Code& code, const resident::Residence& residence, const Command& command, const std::string& route,
                    int index, int count, Accesses accesses);

}  // namespace ganglion::cuda
