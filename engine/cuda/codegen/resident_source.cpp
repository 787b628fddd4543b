// The frame of a resident kernel: it loads the persistent blocks, loops over steps, and stores what has changed. The
// producer warp has a loop of its own, and waits for the workers once in a step, when both swap their double buffers.
#include "engine/cuda/codegen/resident_source.hpp"

#include <fmt/format.h>

#include "engine/cuda/codegen/resident_jobs.hpp"
#include "engine/cuda/codegen/resident_storage.hpp"

namespace ganglion::cuda {
namespace {

constexpr int most_slots_in_a_crowd = 48;  // two thread blocks leave a thread 112 registers

class ResidentWriter {
 public:
  explicit ResidentWriter(const Plan& plan)
      : residence_(*plan.residence),
        parts_(resident::parts_of(plan)),
        context_{residence_.blocks, plan.precision, kernel_.symbols,
                 [this](BlockId block) { return storage_.names.at(block); }},
        jobs_(residence_, context_) {}

  ResidentSource write(bool is_crowded) {
    kernel_.name = "resident";
    kernel_.comments = {
        "Runs `steps` steps. `table` has the addresses of the blocks, for each member of a population."};
    kernel_.parameters = {"void* const* __restrict__ table", "Word steps"};
    kernel_.workers = residence_.threads;
    kernel_.producers = residence_.has_producer_warp() ? resident::producers : 0;
    kernel_.cluster_blocks = residence_.cluster_blocks();
    kernel_.blocks_per_multiprocessor = is_crowded && residence_.slots <= most_slots_in_a_crowd ? 2 : 1;
    storage_ = write_storage(residence_, kernel_.symbols, [&](BlockId block) { return in_memory(block); });
    kernel_.body = body().take();
    insert_barriers(kernel_.body);

    ResidentSource source{
        .blocks = table_,
        .shape = {residence_.thread_blocks, kernel_.threads(), residence_.shared_bytes, kernel_.cluster_blocks}};
    source.module.kernels.push_back(std::move(kernel_));
    return source;
  }

 private:
  SyncScope whole_block() const { return kernel_.threads() == 1 ? SyncScope::thread : SyncScope::block; }
  SyncScope everyone() const { return residence_.cluster_blocks() > 1 ? SyncScope::cluster : whole_block(); }

  Code body() {
    Code loops;
    if (residence_.has_producer_warp()) producer_loop(loops);
    worker_loop(loops);

    Code code;
    code.assign("table", fmt::format("table + blockIdx.x / {} * {}", residence_.thread_blocks, table_.size() + 1));
    if (residence_.has_scratch())
      code.declare("Byte* const", "scratch", fmt::format("in_global<Byte>(table[{}])", table_.size()));
    code.declare("extern __shared__ __align__(16) float", "shared[]");
    code.append(storage_.declarations);
    code.append(storage_.setup);
    code.if_divergent(fmt::format("threadIdx.x < {}", residence_.threads), [&] { code.append(storage_.loads); });
    code.barrier(everyone());
    if (residence_.spans_grid) code.call("sync_grid", {"reinterpret_cast<Word*>(scratch)"});
    code.append(loops);
    code.comment("Everything that the host can see goes back to device memory.");
    enter_step(code, "steps - 1");
    code.append(storage_.shard_stores);
    code.if_uniform(fmt::format("blockIdx.x % {} == 0", residence_.thread_blocks),
                    [&] { code.append(storage_.stores); });
    return code;
  }

  void producer_loop(Code& code) {
    code.comment("The producer warp prepares the next step, and records the one before.");
    code.if_uniform(fmt::format("threadIdx.x >= {}", residence_.threads), [&] {
      code.repeat({.counter = "round", .end = "steps + 1", .type = "Word"}, [&] {
        code.if_uniform("round < steps", [&] { step(code, "round", parts_.early); });
        code.barrier(whole_block());
        code.if_uniform("round > 0", [&] { step(code, "round - 1", parts_.late); });
      });
      code.barrier(everyone());
      code.leave();
    });
  }

  void worker_loop(Code& code) {
    code.repeat({.counter = "round", .end = "steps", .type = "Word"}, [&] {
      code.barrier(whole_block());
      step(code, "round", parts_.main);
    });
    code.append(storage_.flushes);
    // The producer warp records the last step between these two.
    if (residence_.has_producer_warp()) code.barrier(whole_block());
    code.barrier(everyone());
  }

  void step(Code& code, const char* number, std::span<const Phase> phases) {
    if (phases.empty()) return;
    enter_step(code, number);
    code.declare("const bool", "is_last", "step + 1 == steps");
    jobs_.write(code, phases);
  }

  void enter_step(Code& code, const char* number) const {
    code.declare("const Word", "step", number);
    code.append(storage_.in_each_step);
  }

  std::string in_memory(BlockId block) {
    table_.push_back(residence_.origins[block].block);
    return fmt::format("in_global<{}>(table[{}])", context_.type(block), table_.size() - 1);
  }

  const resident::Residence& residence_;
  resident::StepParts parts_;
  Kernel kernel_;
  JobContext context_;
  ResidentJobWriter jobs_;
  std::vector<BlockId> table_;
  ResidentStorage storage_;
};

}  // namespace

ResidentSource write_resident_source(const Plan& plan, bool is_crowded) {
  return ResidentWriter(plan).write(is_crowded);
}

}  // namespace ganglion::cuda
