#include <array>
#include <bit>

#include "engine/cuda/compiler.hpp"
#include "engine/cuda/executors.hpp"
#include "engine/cuda/host_tables.hpp"
#include "engine/cuda/interpreter.hpp"
#include "engine/cuda/libraries/dnn.hpp"
#include "engine/cuda/libraries/nccl.hpp"
#include "engine/runtime/devices/device.hpp"

namespace ganglion {
namespace cuda {
namespace {

class CudaDevice : public Device {
 public:
  std::string description() const override { return gpu_.name(); }

  std::byte* allocate(std::size_t bytes) override { return gpu_.allocate(bytes); }
  void release(std::byte* allocation) override { gpu_.release(allocation); }
  std::size_t free_bytes() const override { return gpu_.free_bytes(); }

  std::shared_ptr<std::byte> map_host_table(const SharedArray& table) override { return pin_for_gpu(gpu_, table); }
  std::shared_ptr<std::byte> copy_table(const SharedArray& table) override { return copy_to_gpu(gpu_, table); }

  void upload(std::byte* to, std::span<const std::byte> from) override { gpu_.upload(to, from); }

  void download(std::span<std::byte> to, const std::byte* from) override {
    if (to.empty()) return;
    gpu_.make_current();
    check(driver().cuMemcpyDtoHAsync(to.data(), std::bit_cast<CUdeviceptr>(from), to.size(), gpu_.stream()),
          "downloading");
    gpu_.wait();
  }

  void sum_over_ranks(Ranks& ranks, std::span<const std::span<float>> blocks) override {
    if (nccl(ranks).is_usable()) return nccl(ranks).sum(blocks);
    for (const std::span<float> block : blocks) {
      std::vector<float> values(block.size());
      download(std::as_writable_bytes(std::span(values)), std::as_bytes(block).data());
      ranks.sum(values);
      upload(std::as_writable_bytes(block).data(), std::as_bytes(std::span(values)));
    }
  }

  std::string link_to(Ranks& ranks) override {
    return nccl(ranks).is_usable() ? "NCCL"
                                   : "MPI through the host, since NCCL needs its library and a GPU for each rank";
  }

  std::string why_no_fusion() const override { return why_no_compiler(); }
  resident::Chip chip() const override {
    return {gpu_.largest_cluster(), gpu_.shared_bytes(), gpu_.multiprocessors(), 1, gpu_.architecture() >= 80};
  }
  bool has_cudnn() const override { return has_dnn(); }

  std::unique_ptr<Executor> prepare(const Plan& plan, Memory& memory, ExecutorKind kind) override {
    if (plan.residence) return prepare_together(std::array{Member{&plan, &memory}});
    return kind == ExecutorKind::graph && plan.may_be_captured ? make_graph_executor(gpu_, plan, memory)
                                                               : make_stepwise_executor(gpu_, plan, memory);
  }

  std::unique_ptr<Executor> prepare_together(std::span<const Member> members) override {
    return make_resident_executor(gpu_, members);
  }

  std::unique_ptr<Interpreter> interpreter(Memory& memory, Precision precision) override {
    return make_interpreter(gpu_, memory, precision);
  }

 private:
  const Nccl& nccl(Ranks& ranks) { return nccl_ ? *nccl_ : nccl_.emplace(gpu_, ranks); }

  Gpu gpu_;
  std::optional<Nccl> nccl_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Device> open_cuda() { return std::make_unique<cuda::CudaDevice>(); }

}  // namespace ganglion
