// Data that the GPU reads from the host's memory as it needs it.
#pragma once

#include "engine/cuda/gpu.hpp"
#include "formats/arrays/array.hpp"

namespace ganglion::cuda {

// Its address for kernels, good for as long as the pointer is held. Null if the host cannot pin that much.
std::shared_ptr<std::byte> pin_for_gpu(const Gpu& gpu, const SharedArray& table);

}  // namespace ganglion::cuda
