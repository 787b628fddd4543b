// Launches of the kernels that were compiled with the program. Their views take only rows, so an operand with other
// strides is gathered into a buffer before the kernel, and scattered from it afterwards.
#pragma once

#include "engine/cuda/gpu.hpp"
#include "engine/runtime/devices/workspace.hpp"

namespace ganglion::cuda {

// `launch` already has addresses in its views.
Action bind_precompiled(Gpu& gpu, Launch launch, int rows, int columns);

class PrecompiledLaunches {
 public:
  explicit PrecompiledLaunches(Gpu& gpu) : gpu_(gpu) {}
  ~PrecompiledLaunches();
  PrecompiledLaunches(const PrecompiledLaunches&) = delete;
  PrecompiledLaunches& operator=(const PrecompiledLaunches&) = delete;

  // The actions share buffers, so they must run one after another.
  Action bind(const Command& command, Workspace& workspace, const Shifts& shifts);

 private:
  std::byte* buffer(std::size_t number, std::size_t bytes);

  Gpu& gpu_;
  std::map<std::pair<std::size_t, std::size_t>, std::byte*> buffers_;  // by number within a launch, and size
};

}  // namespace ganglion::cuda
