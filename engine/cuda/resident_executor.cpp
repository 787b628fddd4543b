#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "engine/cuda/codegen/resident_source.hpp"
#include "engine/cuda/compiler.hpp"
#include "engine/cuda/executors.hpp"
#include "engine/runtime/devices/memory.hpp"

namespace ganglion::cuda {
namespace {

// Members with one source, which run in one launch.
struct Kin {
  const resident::Residence* residence;
  int threads;
  std::vector<Memory*> memories;
  std::vector<std::byte*> addresses;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  std::byte* table = nullptr;
};

// Members that differ in a rate need only one copy of their data.
std::byte* address_among(const std::vector<Memory*>& memories, BlockId id) {
  constexpr std::size_t least_bytes = 1U << 16U;
  const Block& own = memories.back()->blocks()[id];
  const std::vector<Block>& others = memories.front()->blocks();
  const bool may_share = memories.size() > 1 && own.role == Role::constant && own.initial &&
                         own.bytes() >= least_bytes && id < std::ssize(others) && others[id].role == Role::constant &&
                         others[id].initial;
  const bool is_shared =
      may_share && (own.initial() == others[id].initial() || *own.initial() == *others[id].initial());
  return (is_shared ? memories.front() : memories.back())->address(id);
}

class ResidentExecutor : public Executor {
 public:
  ResidentExecutor(Gpu& gpu, std::span<const Member> members) : gpu_(gpu) {
    std::map<std::string, std::size_t> places;
    for (const auto& [plan, memory] : members) {
      const bool is_crowded = std::ssize(members) * plan->residence->ranks > gpu.multiprocessors();
      const ResidentSource source = write_resident_source(*plan, memory->blocks(), is_crowded);
      const auto [place, is_new] = places.try_emplace(source.text, kins_.size());
      Kin& kin = is_new ? kins_.emplace_back(Kin{&*plan->residence, source.threads}) : kins_[place->second];
      kin.memories.push_back(memory);
      for (const BlockId block : source.blocks) kin.addresses.push_back(address_among(kin.memories, block));
    }
    for (const auto& [text, place] : places) load(kins_[place], text);
    // The other members' blocks are being cleared on streams of their own.
    if (members.size() > 1) check(driver().cuCtxSynchronize(), "preparing a population");
  }

  ~ResidentExecutor() override {
    for (const Kin& kin : kins_) {
      gpu_.release(kin.table);
      gpu_.unload_module(kin.module);
    }
  }
  ResidentExecutor(const ResidentExecutor&) = delete;
  ResidentExecutor& operator=(const ResidentExecutor&) = delete;

  void run(std::int64_t steps) override {
    constexpr std::int64_t most_steps = 1 << 20;  // of a launch, which nothing can interrupt
    gpu_.make_current();
    for (; steps > 0; steps -= most_steps) {
      auto count = static_cast<unsigned>(std::min(steps, most_steps));
      for (Kin& kin : kins_) {
        std::array<void*, 2> parameters{&kin.table, &count};
        gpu_.launch(kin.function, std::ssize(kin.memories) * kin.residence->ranks, parameters.data(), kin.threads,
                    kin.residence->shared_bytes);
      }
    }
    gpu_.wait();
  }

 private:
  void load(Kin& kin, const std::string& source) {
    const std::string image = compile(source, gpu_.architecture());
    gpu_.make_current();
    kin.module = gpu_.load_module(image.c_str());
    kin.function = Gpu::function(kin.module, "resident");
    check(driver().cuFuncSetAttribute(kin.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      kin.residence->shared_bytes),
          "asking for shared memory");
    if (kin.addresses.empty()) return;
    const std::span bytes = std::as_bytes(std::span(kin.addresses));
    kin.table = gpu_.allocate(bytes.size());
    if (kin.table == nullptr) throw std::bad_alloc();
    gpu_.upload(kin.table, bytes);
  }

  Gpu& gpu_;
  std::vector<Kin> kins_;
};

}  // namespace

std::unique_ptr<Executor> make_resident_executor(Gpu& gpu, std::span<const Member> members) {
  return std::make_unique<ResidentExecutor>(gpu, members);
}

}  // namespace ganglion::cuda
