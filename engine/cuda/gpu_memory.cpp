#include "engine/runtime/gpu_memory.hpp"

#include <bit>
#include <mutex>

#include "engine/cuda/captures.hpp"
#include "engine/cuda/driver.hpp"

namespace ganglion {
namespace cuda {
namespace {

struct SharingCalls {
  Library library = driver().library;
  GANGLION_IMPORT(cuPointerGetAttribute);
  GANGLION_IMPORT(cuCtxPushCurrent);
  GANGLION_IMPORT(cuCtxPopCurrent);
  GANGLION_IMPORT(cuDevicePrimaryCtxRelease);
  GANGLION_IMPORT(cuMemcpy);
};

const SharingCalls& sharing_calls() {
  static const SharingCalls calls;
  return calls;
}

// It leaves the thread with the context that it had, since the other library takes that for its current GPU.
class PrimaryContext {
 public:
  explicit PrimaryContext(int gpu) {
    CUcontext context = nullptr;
    check(driver().cuDeviceGet(&device_, gpu), "looking for the GPU of a tensor");
    check(driver().cuDevicePrimaryCtxRetain(&context, device_), "selecting the GPU");
    check(calls_.cuCtxPushCurrent(context), "selecting the GPU");
  }
  ~PrimaryContext() {
    CUcontext context = nullptr;
    calls_.cuCtxPopCurrent(&context);
    calls_.cuDevicePrimaryCtxRelease(device_);
  }
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;

 private:
  const SharingCalls& calls_ = sharing_calls();
  CUdevice device_ = 0;
};

}  // namespace
}  // namespace cuda

int gpu_holding(const void* address) {
  int gpu = 0;
  cuda::check(cuda::sharing_calls().cuPointerGetAttribute(&gpu, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                                          std::bit_cast<CUdeviceptr>(address)),
              "asking where a block lies");
  return gpu;
}

void wait_for_gpu(int gpu) {
  const cuda::PrimaryContext context(gpu);
  const std::scoped_lock lock(cuda::capture_mutex);
  cuda::check(cuda::driver().cuCtxSynchronize(), "waiting for other work on the GPU");
}

void copy_from_gpu(int gpu, void* to, const void* from, std::size_t bytes) {
  const cuda::PrimaryContext context(gpu);
  wait_for_gpu(gpu);
  if (to == from) return;
  cuda::check(cuda::sharing_calls().cuMemcpy(std::bit_cast<CUdeviceptr>(to), std::bit_cast<CUdeviceptr>(from), bytes),
              "copying a tensor");
  wait_for_gpu(gpu);
}

}  // namespace ganglion
