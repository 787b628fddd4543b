// The frame of a resident kernel: it loads the persistent blocks, loops over steps, and stores what has changed. The
// producer warp has a loop of its own, and waits for the workers once in a step, when both swap their double buffers.
#include "engine/cuda/codegen/resident_source.hpp"

#include <fmt/format.h>

#include "engine/cuda/codegen/resident_jobs.hpp"

namespace ganglion::cuda {
namespace {

using resident::Placement;
using resident::Storage;

constexpr int most_slots_in_a_crowd = 48;  // two thread blocks leave a thread 112 registers

class ResidentWriter {
 public:
  ResidentWriter(const Plan& plan, const std::vector<Block>& blocks)
      : residence_(*plan.residence),
        parts_(resident::parts_of(plan)),
        context_{blocks, plan.precision, kernel_.symbols, [this](BlockId block) { return names_.at(block); }},
        jobs_(residence_, context_) {}

  ResidentSource write(bool is_crowded) {
    kernel_.name = "resident";
    kernel_.comments = {
        "Runs `steps` steps. `table` has the addresses of the blocks, for each member of a population."};
    kernel_.parameters = {"void* const* __restrict__ table", "Word steps"};
    kernel_.workers = residence_.threads;
    kernel_.producers = residence_.has_producer_warp() ? resident::producers : 0;
    kernel_.cluster_blocks = residence_.cluster_blocks;
    kernel_.blocks_per_multiprocessor = is_crowded && residence_.slots <= most_slots_in_a_crowd ? 2 : 1;
    for (const auto& [block, placement] : residence_.placements) place(block, placement);
    kernel_.body = body().take();
    insert_barriers(kernel_.body);

    ResidentSource source{
        .module = {.is_resident = true},
        .blocks = table_,
        .shape = {kernel_.cluster_blocks, kernel_.threads(), residence_.shared_bytes, kernel_.cluster_blocks}};
    source.module.kernels.push_back(std::move(kernel_));
    return source;
  }

 private:
  SyncScope whole_block() const { return kernel_.threads() == 1 ? SyncScope::thread : SyncScope::block; }
  SyncScope everyone() const { return residence_.cluster_blocks > 1 ? SyncScope::cluster : whole_block(); }

  Code body() {
    Code loops;
    if (residence_.has_producer_warp()) producer_loop(loops);
    worker_loop(loops);

    Code code;
    code.assign("table", fmt::format("table + blockIdx.x / {} * {}", residence_.cluster_blocks, table_.size()));
    code.declare("extern __shared__ __align__(16) Byte", "shared[]");
    code.append(declarations_);
    code.append(jobs_.setup());
    code.if_divergent(fmt::format("threadIdx.x < {}", residence_.threads), [&] { code.append(loads_); });
    code.barrier(everyone());
    code.append(loops);
    code.comment("Everything that the host can see goes back to device memory.");
    enter_step(code, "steps - 1");
    code.append(shard_stores_);
    code.if_uniform(fmt::format("blockIdx.x % {} == 0", residence_.cluster_blocks), [&] { code.append(stores_); });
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
    code.append(double_buffers_);
  }

  void place(BlockId block, const Placement& placement) {
    const bool is_in_memory = placement.storage == Storage::global || placement.storage == Storage::temporary;
    const std::string name = names_[block] = context_.variable(is_in_memory                           ? Symbols::global
                                                               : placement.storage == Storage::shared ? Symbols::shared
                                                                                                      : Symbols::local,
                                                               block);
    const std::string type = context_.type(block);
    const std::string in_memory = fmt::format("in_global<{}>(table[{}])", type, table_.size());
    if (placement.is_persistent || placement.storage == Storage::global) {
      table_.push_back(block);
      if (is_in_memory) declarations_.declare(type + "* const", name, in_memory);
    }
    if (is_in_memory) return;
    declare_on_chip(block, placement);
    if (placement.is_persistent) copy_in_and_out(block, placement, in_memory);
  }

  void declare_on_chip(BlockId block, const Placement& placement) {
    const Block& description = context_.blocks[block];
    const std::string type = context_.type(block);
    if (placement.storage != Storage::shared) {
      const std::int64_t size =
          placement.storage == Storage::local ? description.size() : placement.layout.slots(shards_of(placement));
      return declarations_.declare(type, fmt::format("{}[{}]", names_[block], size), "{}");
    }
    const std::string buffer = fmt::format(" + step % 2 * {}", resident::shared_bytes_of(description, placement));
    (placement.is_double_buffered ? double_buffers_ : declarations_)
        .declare(type + "* const", names_[block],
                 fmt::format("reinterpret_cast<{}*>(shared + {}{})", type, placement.offset,
                             placement.is_double_buffered ? buffer : ""));
  }

  void copy_in_and_out(BlockId block, const Placement& placement, const std::string& in_memory) {
    const std::string& name = names_[block];
    const auto copy = [&](Code& code, bool is_load) {
      const std::string& from = is_load ? in_memory : name;
      const std::string& to = is_load ? name : in_memory;
      const std::string size = std::to_string(context_.blocks[block].size());
      const Accesses accesses{{block, is_load, ThreadLayout::whole_team(residence_.threads).scope()}};
      if (placement.storage == Storage::local) return code.call("copy_alone<" + size + ">", {from, to}, accesses);
      if (placement.storage == Storage::registers) {
        return code.call(thread_layout_type(placement.layout, shards_of(placement)) + (is_load ? "::load" : "::store"),
                         {name, in_memory}, accesses);
      }
      const std::string row = std::to_string(placement.row);
      const std::string pitch = std::to_string(placement.pitch);
      code.call(fmt::format("copy_rows<{}>", residence_.threads),
                {from, is_load ? row : pitch, to, is_load ? pitch : row, size, row}, accesses);
    };
    if (!placement.is_double_buffered) copy(loads_, true);
    if (placement.is_written) copy(placement.is_sharded ? shard_stores_ : stores_, false);
  }

  int shards_of(const Placement& placement) const { return placement.is_sharded ? residence_.cluster_blocks : 1; }

  const resident::Residence& residence_;
  resident::StepParts parts_;
  Kernel kernel_;
  std::map<BlockId, std::string> names_;
  JobContext context_;
  ResidentJobWriter jobs_;
  std::vector<BlockId> table_;
  Code declarations_;
  Code double_buffers_;  // their addresses in a step
  Code loads_;
  Code stores_;
  Code shard_stores_;
};

}  // namespace

ResidentSource write_resident_source(const Plan& plan, const std::vector<Block>& blocks, bool is_crowded) {
  return ResidentWriter(plan, blocks).write(is_crowded);
}

}  // namespace ganglion::cuda
