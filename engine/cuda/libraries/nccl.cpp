#include "engine/cuda/libraries/nccl.hpp"

#include <unistd.h>

#include <array>
#include <cstring>
#include <set>

#include "base/error.hpp"

namespace ganglion::cuda {
namespace {

// These few declarations have been the same in all of NCCL 2, so the build needs no header of it.
struct UniqueId {
  std::array<char, 128> bytes;
};
constexpr int float32_type = 7;
constexpr int sum_operation = 0;

struct Functions {
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(library.symbol(name));
  }

  using AllReduce = int(const void*, void*, std::size_t, int, int, void*, CUstream);

  Library library{"libnccl.so.2"};
  int (*unique_id)(UniqueId*) = find<int(UniqueId*)>("ncclGetUniqueId");
  int (*join)(void**, int, UniqueId, int) = find<int(void**, int, UniqueId, int)>("ncclCommInitRank");
  int (*leave)(void*) = find<int(void*)>("ncclCommAbort");
  int (*start_group)() = find<int()>("ncclGroupStart");
  int (*end_group)() = find<int()>("ncclGroupEnd");
  AllReduce* all_reduce = find<AllReduce>("ncclAllReduce");
  const char* (*explain)(int) = find<const char*(int)>("ncclGetErrorString");
};

const Functions& nccl() {
  static const Functions functions;
  return functions;
}

void require(int result, const char* doing) {
  if (result != 0) throw std::runtime_error(fmt::format("NCCL failed while {}: {}", doing, nccl().explain(result)));
}

// Empty without the library.
std::string place_of_gpu() {
  try {
    nccl();
  } catch (const InputError&) {
    return "";
  }
  std::array<char, 256> host{};
  std::array<char, 64> bus{};
  gethostname(host.data(), host.size() - 1);
  CUdevice device = 0;
  check(driver().cuCtxGetDevice(&device), "asking which GPU is used");
  check(driver().cuDeviceGetPCIBusId(bus.data(), bus.size(), device), "asking which GPU is used");
  return fmt::format("{} {}", host.data(), bus.data());
}

}  // namespace

Nccl::Nccl(Gpu& gpu, Ranks& ranks) : gpu_(gpu) {
  gpu_.make_current();
  const std::vector<std::string> places = ranks.exchange(place_of_gpu());
  const std::set<std::string> distinct(places.begin(), places.end());
  if (distinct.size() < places.size() || distinct.contains("")) return;

  const auto [rank, count] = ranks.in_job();
  UniqueId id{};
  if (rank == 0) require(nccl().unique_id(&id), "starting");
  std::memcpy(id.bytes.data(), ranks.exchange({id.bytes.data(), id.bytes.size()})[0].data(), id.bytes.size());
  require(nccl().join(&communicator_, count, id, rank), "connecting the GPUs");
}

// Destroying it in order would wait for ranks that may be gone.
// NOLINTNEXTLINE(bugprone-exception-escape): the library was loaded when this was made
Nccl::~Nccl() {
  if (communicator_ != nullptr) nccl().leave(communicator_);
}

void Nccl::sum(std::span<const std::span<float>> blocks) const {
  require(nccl().start_group(), "summing");
  for (const std::span<float> block : blocks) {
    require(nccl().all_reduce(block.data(), block.data(), block.size(), float32_type, sum_operation, communicator_,
                              gpu_.stream()),
            "summing");
  }
  require(nccl().end_group(), "summing");
}

}  // namespace ganglion::cuda
