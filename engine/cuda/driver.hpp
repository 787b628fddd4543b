// The functions of NVIDIA's driver, and its errors in words.
#pragma once

#include <cuda.h>

#include <string>

#include "engine/cuda/libraries/library.hpp"

namespace ganglion::cuda {

struct Driver {
  Library library;
  GANGLION_IMPORT(cuInit);
  GANGLION_IMPORT(cuGetErrorName);
  GANGLION_IMPORT(cuGetErrorString);
  GANGLION_IMPORT(cuDeviceGet);
  GANGLION_IMPORT(cuDeviceGetCount);
  GANGLION_IMPORT(cuDeviceGetPCIBusId);
  GANGLION_IMPORT(cuCtxGetDevice);
  GANGLION_IMPORT(cuDeviceGetName);
  GANGLION_IMPORT(cuDeviceGetAttribute);
  GANGLION_IMPORT(cuDevicePrimaryCtxRetain);
  GANGLION_IMPORT(cuDevicePrimaryCtxGetState);
  GANGLION_IMPORT(cuCtxSetCurrent);
  GANGLION_IMPORT(cuCtxSetLimit);
  GANGLION_IMPORT(cuStreamCreate);
  GANGLION_IMPORT(cuStreamDestroy);
  GANGLION_IMPORT(cuStreamSynchronize);
  GANGLION_IMPORT(cuStreamBeginCapture);
  GANGLION_IMPORT(cuStreamEndCapture);
  GANGLION_IMPORT(cuStreamBeginCaptureToGraph);
  GANGLION_IMPORT(cuStreamGetCaptureInfo_v3);
  GANGLION_IMPORT(cuStreamUpdateCaptureDependencies_v2);
  GANGLION_IMPORT(cuGraphAddNode_v2);
  GANGLION_IMPORT(cuGraphConditionalHandleCreate);
  GANGLION_IMPORT(cuEventCreate);
  GANGLION_IMPORT(cuEventDestroy);
  GANGLION_IMPORT(cuEventRecordWithFlags);
  GANGLION_IMPORT(cuEventElapsedTime);
  GANGLION_IMPORT(cuMemAlloc);
  GANGLION_IMPORT(cuMemFree);
  GANGLION_IMPORT(cuMemGetInfo);
  GANGLION_IMPORT(cuMemHostRegister);
  GANGLION_IMPORT(cuMemHostUnregister);
  GANGLION_IMPORT(cuMemHostAlloc);
  GANGLION_IMPORT(cuMemFreeHost);
  GANGLION_IMPORT(cuMemHostGetDevicePointer);
  GANGLION_IMPORT(cuMemsetD8Async);
  GANGLION_IMPORT(cuMemcpyHtoDAsync);
  GANGLION_IMPORT(cuMemcpyDtoHAsync);
  GANGLION_IMPORT(cuModuleLoadData);
  GANGLION_IMPORT(cuModuleUnload);
  GANGLION_IMPORT(cuModuleGetFunction);
  GANGLION_IMPORT(cuFuncSetAttribute);
  GANGLION_IMPORT(cuOccupancyMaxPotentialClusterSize);
  GANGLION_IMPORT(cuLaunchKernel);
  GANGLION_IMPORT(cuLaunchCooperativeKernel);
  GANGLION_IMPORT(cuCtxSynchronize);
  GANGLION_IMPORT(cuGraphInstantiateWithFlags);
  GANGLION_IMPORT(cuGraphUpload);
  GANGLION_IMPORT(cuGraphLaunch);
  GANGLION_IMPORT(cuGraphDestroy);
  GANGLION_IMPORT(cuGraphExecDestroy);
};

// Throws an InputError if there is none, or if it is too old.
const Driver& driver();

// What went wrong, with the remedy where one is known.
std::string explain(CUresult result);

// Throws a runtime_error that says what was being done.
void check(CUresult result, const char* doing);

}  // namespace ganglion::cuda
