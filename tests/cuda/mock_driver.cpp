#include <cuda.h>
#include <dlfcn.h>

#include <bit>
#include <clocale>
#include <cstring>
#include <filesystem>
#include <string_view>
#include <type_traits>

#include "mock.hpp"

namespace {

int number(const char* name, int otherwise) { return std::stoi(setting(name, std::to_string(otherwise).c_str())); }

std::size_t& free_bytes() {
  static std::size_t bytes = static_cast<std::size_t>(number("MOCK_FREE_MB", 80'000)) << 20U;
  return bytes;
}

bool lies_in_nvrtc(const void* code) {
  Dl_info library{};
  return dladdr(code, &library) != 0 && std::strstr(library.dli_fname, "libnvrtc") != nullptr;
}

template <class T>
CUresult give(T* place, std::type_identity_t<T> value) {
  *place = value;
  return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's

// MOCK_ABSENT lists libraries that are not installed, and MOCK_UNLISTED those that only their full path finds.
void* dlopen(const char* path, int flags) noexcept {
  static const auto real = reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"));
  const std::string file = path != nullptr ? std::filesystem::path(path).filename() : "";
  const std::string stem = file.substr(0, file.find('.'));
  const auto is_in = [&](const char* list) {
    return (" " + setting(list, "-") + " ").find(" " + stem + " ") != std::string::npos;
  };
  // NVRTC would use the driver's private functions for a cache of its own.
  const bool is_kept_from_caller = stem == "libcuda" && lies_in_nvrtc(__builtin_return_address(0));
  if (is_in("MOCK_ABSENT") || is_kept_from_caller) return real(("/absent/" + file).c_str(), flags);
  if (is_in("MOCK_UNLISTED") && file == path) {
    void* loaded = real(path, flags | RTLD_NOLOAD);
    return loaded != nullptr ? loaded : real(("/unlisted/" + file).c_str(), flags);
  }
  const bool is_mocked = stem == "libcuda" || stem == "libcublas" || stem == "libcublasLt" || stem == "libcudnn";
  void* library = real(is_mocked ? nullptr : path, flags);
  if (library != nullptr && path != nullptr) report("library", path);
  return library;
}

CUresult cuDriverGetVersion(int* driverVersion) { return give(driverVersion, number("MOCK_DRIVER", CUDA_VERSION)); }
CUresult cuGetErrorName(CUresult /*error*/, const char** pStr) { return give(pStr, "MOCK_ERROR"); }
CUresult cuGetErrorString(CUresult /*error*/, const char** pStr) { return give(pStr, "it failed"); }
CUresult cuDeviceGetCount(int* count) { return give(count, 1); }

CUresult cuDeviceGetName(char* name, int len, CUdevice /*dev*/) {
  std::snprintf(name, len, "Mock GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice /*dev*/) {
  const int architecture = number("MOCK_ARCHITECTURE", 90);
  switch (attrib) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return give(pi, architecture / 10);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return give(pi, architecture % 10);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return give(pi, architecture == 75 ? 40 : 132);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return give(pi, (architecture == 75 ? 64 : 227) * 1024);
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuOccupancyMaxPotentialClusterSize(int* clusterSize, CUfunction /*func*/, const CUlaunchConfig* /*config*/) {
  const int size = number("MOCK_CLUSTER", 8);
  return size > 0 ? give(clusterSize, size) : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuMemGetInfo(size_t* free, size_t* /*total*/) { return give(free, free_bytes()); }

CUresult cuMemAlloc(CUdeviceptr* dptr, size_t bytesize) {
  if (bytesize > free_bytes()) return CUDA_ERROR_OUT_OF_MEMORY;
  free_bytes() -= bytesize;
  return give(dptr, std::bit_cast<CUdeviceptr>(std::calloc(bytesize, 1)));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void* srcHost, size_t ByteCount, CUstream /*hStream*/) {
  std::memcpy(std::bit_cast<void*>(dstDevice), srcHost, ByteCount);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void* dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream /*hStream*/) {
  std::memcpy(dstHost, std::bit_cast<const void*>(srcDevice), ByteCount);
  return CUDA_SUCCESS;
}

CUresult cuMemcpy(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount) {
  report("sharing", "copy");
  std::memcpy(std::bit_cast<void*>(dst), std::bit_cast<const void*>(src), ByteCount);
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  report("sharing", "wait");
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* /*module*/, const void* image) {
  const std::string_view start(static_cast<const char*>(image), 4);
  report("module", start == "\177ELF" ? "machine code" : start.starts_with("//") ? "PTX" : "precompiled");
  report("locale", uselocale(nullptr) == LC_GLOBAL_LOCALE ? "kept" : "changed");
  return static_cast<CUresult>(number("MOCK_MODULE_ERROR", CUDA_SUCCESS));
}

CUresult cuGraphAddNode_v2(CUgraphNode* /*phGraphNode*/, CUgraph /*hGraph*/, const CUgraphNode* /*dependencies*/,
                           const CUgraphEdgeData* /*dependencyData*/, size_t /*numDependencies*/,
                           CUgraphNodeParams* nodeParams) {
  static CUgraph body = nullptr;
  return give(&nodeParams->conditional.phGraph_out, &body);
}

MOCK_SUCCEEDS(cuInit)
MOCK_SUCCEEDS(cuDeviceGet)
MOCK_SUCCEEDS(cuDeviceGetPCIBusId)
MOCK_SUCCEEDS(cuCtxGetDevice)
MOCK_SUCCEEDS(cuDevicePrimaryCtxRetain)
MOCK_SUCCEEDS(cuDevicePrimaryCtxGetState)
MOCK_SUCCEEDS(cuCtxSetCurrent)
MOCK_SUCCEEDS(cuCtxSetLimit)
MOCK_SUCCEEDS(cuCtxPushCurrent)
MOCK_SUCCEEDS(cuCtxPopCurrent)
MOCK_SUCCEEDS(cuDevicePrimaryCtxRelease)
MOCK_SUCCEEDS(cuPointerGetAttribute)
MOCK_SUCCEEDS(cuStreamCreate)
MOCK_SUCCEEDS(cuStreamDestroy)
MOCK_SUCCEEDS(cuStreamSynchronize)
MOCK_SUCCEEDS(cuStreamBeginCapture)
MOCK_SUCCEEDS(cuStreamEndCapture)
MOCK_SUCCEEDS(cuStreamBeginCaptureToGraph)
MOCK_SUCCEEDS(cuStreamGetCaptureInfo_v3)
MOCK_SUCCEEDS(cuStreamUpdateCaptureDependencies_v2)
MOCK_SUCCEEDS(cuGraphConditionalHandleCreate)
MOCK_SUCCEEDS(cuEventCreate)
MOCK_SUCCEEDS(cuEventDestroy)
MOCK_SUCCEEDS(cuEventRecordWithFlags)
MOCK_SUCCEEDS(cuEventElapsedTime)
MOCK_SUCCEEDS(cuMemFree)
MOCK_SUCCEEDS(cuMemHostRegister)
MOCK_SUCCEEDS(cuMemHostUnregister)
MOCK_SUCCEEDS(cuMemHostAlloc)
MOCK_SUCCEEDS(cuMemFreeHost)
MOCK_SUCCEEDS(cuMemHostGetDevicePointer)
MOCK_SUCCEEDS(cuMemsetD8Async)
MOCK_SUCCEEDS(cuModuleUnload)
MOCK_SUCCEEDS(cuModuleGetFunction)
MOCK_SUCCEEDS(cuFuncSetAttribute)
MOCK_SUCCEEDS(cuLaunchKernel)
MOCK_SUCCEEDS(cuLaunchCooperativeKernel)
MOCK_SUCCEEDS(cuGraphInstantiateWithFlags)
MOCK_SUCCEEDS(cuGraphUpload)
MOCK_SUCCEEDS(cuGraphLaunch)
MOCK_SUCCEEDS(cuGraphDestroy)
MOCK_SUCCEEDS(cuGraphExecDestroy)
// NOLINTEND(readability-identifier-naming)
