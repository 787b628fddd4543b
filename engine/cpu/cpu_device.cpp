#include <algorithm>
#include <cstdlib>
#include <unordered_map>
#include <utility>

#include "base/limits.hpp"
#include "engine/cpu/cpu_executor.hpp"
#include "engine/runtime/devices/device.hpp"

namespace ganglion {
namespace {

class CpuDevice : public Device {
 public:
  std::string description() const override { return "the CPU"; }

  std::byte* allocate(std::size_t bytes) override {
    constexpr std::size_t alignment = 256;
    // The system would promise more than it has, and kill the program when it is used.
    if (bytes > free_bytes()) return nullptr;
    std::size_t room = bytes + alignment;
    // Huge pages would gain only about 1% of a step (Zen 3).
    void* start = std::calloc(room, 1);  // NOLINT(cppcoreguidelines-no-malloc): untouched pages cost nothing
    if (start == nullptr) return nullptr;
    Owner owner(start, &std::free);
    auto* aligned = static_cast<std::byte*>(std::align(alignment, bytes, start, room));
    allocations_.emplace(aligned, std::pair(std::move(owner), bytes));
    used_ += bytes;
    return aligned;
  }

  void release(std::byte* allocation) override { used_ -= allocations_.extract(allocation).mapped().second; }

  std::size_t free_bytes() const override { return limits::memory_bytes() - used_; }

  std::shared_ptr<std::byte> map_host_table(const SharedArray& table) override {
    return {table.owner, const_cast<std::byte*>(table.bytes.data())};
  }
  std::shared_ptr<std::byte> copy_table(const SharedArray& table) override { return map_host_table(table); }

  void upload(std::byte* to, std::span<const std::byte> from) override { std::ranges::copy(from, to); }
  void download(std::span<std::byte> to, const std::byte* from) override { std::copy_n(from, to.size(), to.data()); }
  // Small blocks travel together, since a message costs more than copying them.
  void sum_over_ranks(Ranks& ranks, std::span<const std::span<float>> blocks) override {
    constexpr std::size_t most_packed = 8192;
    packed_.clear();
    for (const std::span<float> block : blocks) {
      if (block.size() > most_packed) ranks.sum(block);
      if (block.size() <= most_packed) packed_.insert(packed_.end(), block.begin(), block.end());
    }
    ranks.sum(packed_);
    const float* next = packed_.data();
    for (const std::span<float> block : blocks) {
      if (block.size() <= most_packed)
        std::copy_n(std::exchange(next, next + block.size()), block.size(), block.begin());
    }
  }

  std::string link_to(Ranks& /*ranks*/) override { return "MPI"; }
  std::string why_no_fusion() const override { return ""; }
  resident::Chip chip() const override { return {}; }
  bool has_cudnn() const override { return false; }

  std::unique_ptr<Executor> prepare(const Plan& plan, Memory& memory, ExecutorKind /*kind*/) override {
    return cpu::make_executor(plan, memory);
  }

  std::unique_ptr<Executor> prepare_together(std::span<const Member> members) override {
    return cpu::make_executor(members);
  }

  std::unique_ptr<Interpreter> interpreter(Memory& memory, Precision /*precision*/) override {
    return cpu::make_interpreter(memory);
  }

 private:
  using Owner = std::unique_ptr<void, void (*)(void*)>;

  std::unordered_map<std::byte*, std::pair<Owner, std::size_t>> allocations_;
  std::size_t used_ = 0;
  std::vector<float> packed_;
};

}  // namespace

std::unique_ptr<Device> open_cpu() { return std::make_unique<CpuDevice>(); }

}  // namespace ganglion
