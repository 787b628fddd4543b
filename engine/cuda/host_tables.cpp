#include "engine/cuda/host_tables.hpp"

#include <bit>
#include <cstring>
#include <map>
#include <mutex>

#include "base/limits.hpp"

namespace ganglion::cuda {
namespace {

std::shared_ptr<std::byte> pin(const Gpu& gpu, const SharedArray& table) {
  void* host = const_cast<std::byte*>(table.bytes.data());
  const std::size_t size = table.bytes.size();
  // The driver refuses a range that overlaps one that it has pinned, and some mapped files. Those are copied.
  const unsigned access = table.is_mapped ? CU_MEMHOSTREGISTER_READ_ONLY : 0;
  if (size > limits::memory_bytes() / 10 * 9) return nullptr;
  const bool is_in_place =
      driver().cuMemHostRegister(host, size, CU_MEMHOSTREGISTER_DEVICEMAP | access) == CUDA_SUCCESS;
  if (!is_in_place) {
    if (driver().cuMemHostAlloc(&host, size, CU_MEMHOSTALLOC_DEVICEMAP) != CUDA_SUCCESS) return nullptr;
    std::memcpy(host, table.bytes.data(), size);
  }
  const std::shared_ptr<void> owner(host, [is_in_place, context = gpu.context(), kept = table.owner](void* start) {
    driver().cuCtxSetCurrent(context);
    is_in_place ? driver().cuMemHostUnregister(start) : driver().cuMemFreeHost(start);
  });
  CUdeviceptr address = 0;
  check(driver().cuMemHostGetDevicePointer(&address, host, 0), "mapping data");
  return {owner, std::bit_cast<std::byte*>(address)};
}

}  // namespace

// The members of a sweep share one table.
std::shared_ptr<std::byte> pin_for_gpu(const Gpu& gpu, const SharedArray& table) {
  static std::mutex mutex;
  static std::map<std::pair<const std::byte*, std::size_t>, std::weak_ptr<std::byte>> pinned;
  const std::scoped_lock lock(mutex);
  std::erase_if(pinned, [](const auto& entry) { return entry.second.expired(); });
  gpu.make_current();
  std::weak_ptr<std::byte>& known = pinned[{table.bytes.data(), table.bytes.size()}];
  std::shared_ptr<std::byte> address = known.lock();
  if (!address) known = address = pin(gpu, table);
  return address;
}

std::shared_ptr<std::byte> copy_to_gpu(const Gpu& gpu, const SharedArray& table) {
  gpu.make_current();
  CUdeviceptr address = 0;
  const CUresult result = driver().cuMemAlloc(&address, table.bytes.size());
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  check(result, "allocating memory");
  // It holds the table, so that no other can come to lie at the address by which this copy is known.
  const auto release = [context = gpu.context(), kept = table.owner](std::byte* start) {
    driver().cuCtxSetCurrent(context);
    driver().cuMemFree(std::bit_cast<CUdeviceptr>(start));
  };
  std::shared_ptr<std::byte> copy(std::bit_cast<std::byte*>(address), release);
  gpu.upload(copy.get(), table.bytes);
  return copy;
}

}  // namespace ganglion::cuda
