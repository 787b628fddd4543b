// Runs resident plans, of one simulation or of a population, whose members get a thread block or a cluster each.
// One that spans the grid has its launch to itself.
#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "engine/cuda/codegen/printer.hpp"
#include "engine/cuda/codegen/resident_source.hpp"
#include "engine/cuda/compiler.hpp"
#include "engine/cuda/executors.hpp"
#include "engine/runtime/devices/memory.hpp"

namespace ganglion::cuda {
namespace {

// Members with one source, which run in one launch.
struct LaunchGroup {
  ResidentSource source;  // of the first
  bool spans_grid = false;
  bool has_letters = false;  // in scratch memory, where those of an earlier launch would be taken for new
  std::vector<std::span<std::byte>> scratches;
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
    std::map<const Plan*, std::pair<ResidentSource, std::string>> sources;
    std::map<std::string_view, std::size_t> places;
    for (const auto& [plan, memory] : members) {
      const resident::Residence& residence = *plan->residence;
      const bool is_crowded = std::ssize(members) * residence.thread_blocks > gpu.multiprocessors();
      auto& [source, text] = sources[plan];
      if (text.empty()) {
        source = write_resident_source(*plan, is_crowded && !residence.spans_grid);
        text = print(source.module, Reader::compiler);
      }
      const auto [place, is_new] = places.try_emplace(text, groups_.size());
      LaunchGroup& group = is_new || residence.spans_grid
                               ? groups_.emplace_back(LaunchGroup{source, residence.spans_grid,
                                                                  residence.spans_grid || !residence.routes.empty()})
                               : groups_[place->second];
      group.memories.push_back(memory);
      for (const BlockId block : source.blocks) group.addresses.push_back(address_among(group.memories, block));
      group.addresses.push_back(residence.has_scratch() ? allocate(residence.scratch_bytes + residence.lasting_bytes)
                                                        : nullptr);
      if (residence.has_scratch()) group.scratches.emplace_back(group.addresses.back(), residence.scratch_bytes);
    }
    for (LaunchGroup& group : groups_) load(group);
    // The other members' blocks are being cleared on streams of their own.
    if (members.size() > 1) check(driver().cuCtxSynchronize(), "preparing a population");
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): the driver was loaded when this was made
  ~ResidentExecutor() override {
    for (const LaunchGroup& group : groups_) {
      for (const std::span<std::byte> scratch : group.scratches) gpu_.release(scratch.data());
      gpu_.release(group.table);
      gpu_.unload_module(group.module);
    }
  }
  ResidentExecutor(const ResidentExecutor&) = delete;
  ResidentExecutor& operator=(const ResidentExecutor&) = delete;

  void run(std::int64_t steps) override {
    constexpr std::int64_t most_steps = 1 << 20;  // of a launch, which nothing can interrupt
    gpu_.make_current();
    for (; steps > 0; steps -= most_steps) {
      auto count = static_cast<unsigned>(std::min(steps, most_steps));
      for (LaunchGroup& group : groups_) {
        std::array<void*, 2> parameters{&group.table, &count};
        const LaunchShape& shape = group.source.shape;
        for (const std::span<std::byte> scratch : group.scratches) {
          if (group.has_letters && !scratch.empty()) gpu_.clear(scratch);
        }
        (gpu_.*(group.spans_grid ? &Gpu::launch_cooperatively : &Gpu::launch))(
            group.function, std::ssize(group.memories) * shape.thread_blocks, parameters.data(), shape.threads,
            shape.shared_bytes);
      }
    }
    gpu_.wait();
  }

 private:
  std::byte* allocate(std::size_t bytes) {
    std::byte* address = gpu_.allocate(bytes);
    if (address == nullptr) throw std::bad_alloc();
    return address;
  }

  void load(LaunchGroup& group) {
    const std::string image = compile(group.source.module, gpu_.architecture());
    gpu_.make_current();
    group.module = gpu_.load_module(image.c_str());
    group.function = Gpu::function(group.module, "resident", group.source.shape.shared_bytes);
    const std::span bytes = std::as_bytes(std::span(group.addresses));
    group.table = allocate(bytes.size());
    gpu_.upload(group.table, bytes);
  }

  Gpu& gpu_;
  std::vector<LaunchGroup> groups_;
};

}  // namespace

std::unique_ptr<Executor> make_resident_executor(Gpu& gpu, std::span<const Member> members) {
  return std::make_unique<ResidentExecutor>(gpu, members);
}

}  // namespace ganglion::cuda
