#include "base/error.hpp"
#include "engine/runtime/gpu_memory.hpp"

namespace ganglion {
namespace {

[[noreturn]] void refuse_gpu_memory() {
  refuse("this program was built without the CUDA toolkit; move the tensor to the CPU first");
}

}  // namespace

int gpu_holding(const void* /*address*/) { refuse_gpu_memory(); }
void wait_for_gpu(int /*gpu*/) { refuse_gpu_memory(); }
void copy_from_gpu(int /*gpu*/, void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { refuse_gpu_memory(); }

}  // namespace ganglion
