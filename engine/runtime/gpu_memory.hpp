// Memory on a GPU that is shared with another library, such as PyTorch. All use a GPU's primary context, but nobody can
// know which streams the other one will use. GPUs count from 0, as CUDA's do.
#pragma once

#include <cstddef>

namespace ganglion {

int gpu_holding(const void* address);

// For all that any stream of this process has been given.
void wait_for_gpu(int gpu);

// Waits before and after. `to` may lie on the host or on any GPU.
void copy_from_gpu(int gpu, void* to, const void* from, std::size_t bytes);

}  // namespace ganglion
