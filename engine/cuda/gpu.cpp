#include "engine/cuda/gpu.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>

#include "base/error.hpp"
#include "engine/cuda/compiler.hpp"
#include "engine/model/plugins.hpp"
#include "engine/runtime/devices/device.hpp"
#include "kernels/core/embedded.hpp"

namespace ganglion::cuda {
namespace {

constexpr int oldest_architecture = 75;
constexpr int oldest_with_clusters = 90;

CUdevice own_device() {
  try {
    driver();
  } catch (const InputError& error) {
    refuse("CUDA is not available: {}", error.what());
  }
  if (const CUresult result = driver().cuInit(0); result != CUDA_SUCCESS) {
    refuse("CUDA is not available: the driver does not start: {}", explain(result));
  }
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "counting the GPUs");
  CUdevice device = 0;
  if (const CUresult result = driver().cuDeviceGet(&device, place_on_host().rank % std::max(count, 1));
      result != CUDA_SUCCESS) {
    refuse("CUDA is not available: {}", explain(result));
  }
  return device;
}

int attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, device), "asking about the GPU");
  return value;
}

// For thread blocks that each fill a multiprocessor, as a resident kernel's may. A slice or a small GPU has room for
// fewer than the 8 that CUDA calls portable. The driver answers only about a kernel, so one stands in for ours.
int ask_for_cluster_size(CUfunction kernel, int shared_bytes) {
  constexpr int portable = 8;
  const CUlaunchConfig launch{.gridDimX = portable,
                              .gridDimY = 1,
                              .gridDimZ = 1,
                              .blockDimX = kernels::block_threads,
                              .blockDimY = 1,
                              .blockDimZ = 1,
                              .sharedMemBytes = static_cast<unsigned>(shared_bytes)};
  int size = 0;
  if (driver().cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes) !=
          CUDA_SUCCESS ||
      driver().cuOccupancyMaxPotentialClusterSize(&size, kernel, &launch) != CUDA_SUCCESS)
    return 1;
  return static_cast<int>(std::bit_floor<unsigned>(std::clamp(size, 1, portable)));
}

// Loads the precompiled kernels on trial, so that `auto` can still turn to the CPU. Returns the largest cluster.
int try_kernels(const Gpu& gpu) {
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CUresult result = driver().cuModuleLoadData(&module, kernels::embedded_images().front().content.data());
  const std::unique_ptr<CUmod_st, CUresult (*)(CUmodule)> owner(module, driver().cuModuleUnload);
  if (result == CUDA_SUCCESS) result = driver().cuModuleGetFunction(&kernel, module, "ganglion_Clear");
  if (result != CUDA_SUCCESS)
    refuse("CUDA is not available: the {} cannot load this program's kernels: {}", gpu.name(), explain(result));
  return gpu.architecture() >= oldest_with_clusters ? ask_for_cluster_size(kernel, gpu.shared_bytes()) : 1;
}

}  // namespace

Gpu::Gpu() {
  const CUdevice device = own_device();
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size(), device), "asking for the GPU's name");
  name_ = name.data();
  architecture_ = 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                  attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  if (architecture_ < oldest_architecture) {
    refuse("CUDA is not available: the {} has compute capability {}.{}, and 7.5 is needed", name_, architecture_ / 10,
           architecture_ % 10);
  }
  multiprocessors_ = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  shared_bytes_ = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  unsigned flags = 0;
  int was_active = 0;
  check(driver().cuDevicePrimaryCtxGetState(device, &flags, &was_active), "asking about the GPU");
  // The context is never released: making it again would cost the next simulation a fifth of a second.
  if (const CUresult result = driver().cuDevicePrimaryCtxRetain(&context_, device); result != CUDA_SUCCESS) {
    refuse("CUDA is not available: the {} cannot be used: {}", name_, explain(result));
  }
  make_current();
  // A new context sets 1 KB of stack aside for every thread, 270 MB on a large GPU. The driver adds what a kernel
  // needs.
  if (was_active == 0) check(driver().cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 0), "setting the stack size");
  static const int largest_cluster = try_kernels(*this);  // a process has one GPU
  largest_cluster_ = largest_cluster;
  check(driver().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "creating a stream");
}

// Errors are ignored, since after a fault every call fails.
// NOLINTNEXTLINE(bugprone-exception-escape): the driver was loaded when this was made
Gpu::~Gpu() {
  driver().cuCtxSetCurrent(context_);
  driver().cuStreamSynchronize(stream_);
  for (const CUdeviceptr allocation : allocations_) driver().cuMemFree(allocation);
  for (CUmodule module : modules_) driver().cuModuleUnload(module);
  driver().cuStreamDestroy(stream_);
}

void Gpu::make_current() const { check(driver().cuCtxSetCurrent(context_), "selecting the GPU"); }

std::size_t Gpu::free_bytes() const {
  std::size_t free = 0;
  std::size_t total = 0;
  make_current();
  check(driver().cuMemGetInfo(&free, &total), "asking for free memory");
  return free;
}

void Gpu::wait() const { check(driver().cuStreamSynchronize(stream_), "running"); }

std::byte* Gpu::allocate(std::size_t bytes) {
  make_current();
  CUdeviceptr address = 0;
  const CUresult result = driver().cuMemAlloc(&address, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  check(result, "allocating memory");
  allocations_.push_back(address);
  clear({std::bit_cast<std::byte*>(address), bytes});
  return std::bit_cast<std::byte*>(address);
}

void Gpu::clear(std::span<std::byte> bytes) const {
  check(driver().cuMemsetD8Async(std::bit_cast<CUdeviceptr>(bytes.data()), 0, bytes.size(), stream_),
        "clearing memory");
}

void Gpu::upload(std::byte* to, std::span<const std::byte> from) const {
  if (from.empty()) return;
  make_current();
  check(driver().cuMemcpyHtoDAsync(std::bit_cast<CUdeviceptr>(to), from.data(), from.size(), stream_), "uploading");
  wait();
}

// These two serve destructors, so they ignore errors too.
void Gpu::release(std::byte* allocation) {
  const auto address = std::bit_cast<CUdeviceptr>(allocation);
  driver().cuCtxSetCurrent(context_);
  driver().cuStreamSynchronize(stream_);
  if (std::erase(allocations_, address) > 0) driver().cuMemFree(address);
}

void Gpu::unload_module(CUmodule module) {
  driver().cuCtxSetCurrent(context_);
  if (std::erase(modules_, module) > 0) driver().cuModuleUnload(module);
}

CUmodule Gpu::load_module(const void* image) {
  CUmodule module = nullptr;
  check(driver().cuModuleLoadData(&module, image), "loading kernels");
  return modules_.emplace_back(module);
}

CUfunction Gpu::function(CUmodule module, const std::string& name, int dynamic_shared_bytes) {
  CUfunction function = nullptr;
  check(driver().cuModuleGetFunction(&function, module, name.c_str()), ("looking for the kernel " + name).c_str());
  if (dynamic_shared_bytes > 0) {
    check(driver().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, dynamic_shared_bytes),
          "asking for shared memory");
  }
  return function;
}

CUfunction Gpu::precompiled(const std::string& kernel) {
  if (precompiled_ == nullptr) precompiled_ = load_module(kernels::embedded_images().front().content.data());
  const std::string name = "ganglion_" + kernel;
  CUfunction found = nullptr;
  if (driver().cuModuleGetFunction(&found, precompiled_, name.c_str()) == CUDA_SUCCESS) return found;
  if (of_plugins_ == nullptr) {
    if (const std::string obstacle = why_no_compiler(); !obstacle.empty())
      refuse("a plug-in's kernels cannot run on the GPU: {}", obstacle);
    of_plugins_ =
        load_module(compile("#define GANGLION_ENTRY_POINTS\n" + plugin_kernel_source(), architecture_).c_str());
  }
  return function(of_plugins_, name);
}

void Gpu::launch(CUfunction function, std::int64_t blocks, void** parameters, int threads, int shared_bytes) const {
  check(driver().cuLaunchKernel(function, static_cast<unsigned>(blocks), 1, 1, threads, 1, 1, shared_bytes, stream_,
                                parameters, nullptr),
        "launching a kernel");
}

void Gpu::launch_cooperatively(CUfunction function, std::int64_t blocks, void** parameters, int threads,
                               int shared_bytes) const {
  check(driver().cuLaunchCooperativeKernel(function, static_cast<unsigned>(blocks), 1, 1, threads, 1, 1, shared_bytes,
                                           stream_, parameters),
        "launching a kernel on the whole GPU, which the graph executor does not need to itself");
}

}  // namespace ganglion::cuda
