// Decides a conditional node of a CUDA graph.
#include "kernels/core/control.hpp"

extern "C" __global__ void ganglion_set_condition(cudaGraphConditionalHandle handle, const float* signal) {
  if (threadIdx.x == 0) cudaGraphSetConditional(handle, ganglion::kernels::is_raised(*signal));
}
