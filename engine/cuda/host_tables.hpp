// The host's tables of data, which the GPU reads where they lie or from a copy.
#pragma once

#include "engine/cuda/gpu.hpp"
#include "formats/arrays/array.hpp"

namespace ganglion::cuda {

// Its address for kernels, good for as long as the pointer is held. Null if the host cannot pin that much.
std::shared_ptr<std::byte> pin_for_gpu(const Gpu& gpu, const SharedArray& table);

// Likewise for a copy in the GPU's memory. Null if there is no room.
std::shared_ptr<std::byte> copy_to_gpu(const Gpu& gpu, const SharedArray& table);

}  // namespace ganglion::cuda
