// The frame of a time loop that runs as a resident kernel. Each group of thread blocks takes one slice of the batch
// through all turns. Its inputs are fetched some turns ahead, so the loop never waits for device memory.
#include <fmt/format.h>

#include <algorithm>

#include "engine/cuda/codegen/resident_jobs.hpp"
#include "engine/cuda/codegen/resident_storage.hpp"

namespace ganglion::cuda {
namespace {

class ResidentLoopWriter {
 public:
  ResidentLoopWriter(const Job& job, const JobContext& outer)
      : repeat_(*job.commands.front().repeat()), plan_(*job.turn), residence_(*plan_.residence), outer_(outer) {}

  JobSource write() {
    const ResidentStorage storage =
        write_storage(residence_, outer_.symbols, [&](BlockId block) { return in_memory(block, "step"); });
    const JobContext context{residence_.blocks, outer_.precision, outer_.symbols,
                             [&](BlockId block) { return storage.names.at(block); }};
    const SyncScope everyone = residence_.thread_blocks > 1 ? SyncScope::cluster : SyncScope::block;
    Code& code = source_.code;
    code.declare("const int", "group", fmt::format("block / {}", residence_.thread_blocks));
    code.append(storage.declarations);
    code.append(storage.setup);
    if (streams())
      code.repeat({.counter = "ahead", .end = std::to_string(residence_.stages - 1)}, [&] { fetch("ahead"); });
    code.append(storage.loads);
    if (residence_.tiles > 0) {
      code.call("end_fetches_of_turn");
      code.call("wait_for_fetches<0>");
    }
    code.barrier(everyone);
    code.repeat({.counter = "step", .end = std::to_string(turns()), .type = "Word"}, [&] {
      if (streams()) code.call(fmt::format("wait_for_fetches<{}>", residence_.stages - 2));
      code.barrier(SyncScope::block);

      code.append(storage.in_each_step);
      code.declare("const bool", "is_last", fmt::format("step == {}", turns() - 1));
      ResidentJobWriter jobs(residence_, context);
      const std::span<const Phase> phases = plan_.phases;
      const std::size_t first_wait = phases_before_first_wait();
      jobs.write(code, phases.first(first_wait));
      if (streams()) fetch(fmt::format("(step + {})", residence_.stages - 1));
      if (first_wait > 0) code.barrier(SyncScope::block);
      jobs.write(code, phases.subspan(first_wait));
    });
    code.barrier(everyone);
    code.append(storage.shard_stores);
    code.if_uniform(fmt::format("block % {} == 0", residence_.thread_blocks), [&] { code.append(storage.stores); });
    source_.shape = {std::int64_t{residence_.groups} * residence_.thread_blocks, residence_.threads,
                     residence_.shared_bytes, residence_.thread_blocks};
    return std::move(source_);
  }

 private:
  int turns() const { return residence_.tiles > 0 ? residence_.tiles : repeat_.count; }
  bool streams() const { return residence_.stages > 1; }

  // Asking for the next inputs costs nothing while values travel between the thread blocks.
  std::size_t phases_before_first_wait() const {
    for (std::size_t phase = 0; phase < plan_.phases.size(); ++phase) {
      if (std::ranges::any_of(plan_.phases[phase], [&](const Job& job) { return resident::sends(job, residence_); }))
        return phase + 1;
    }
    return 0;
  }

  std::string in_memory(BlockId block, const std::string& step) {
    const resident::Origin& origin = residence_.origins[block];
    if (residence_.placements.at(block).is_written) {
      source_.stored.insert(origin.block);
      source_.passed_between_threads.insert(origin.block);
    }
    std::string address = fmt::format("const_cast<{}*>({})", outer_.type(origin.block), outer_.pointer(origin.block));
    if (origin.group_stride != 0) address += fmt::format(" + group * {}", origin.group_stride);
    if (origin.turn_stride != 0)
      address += fmt::format(" + {} * {}", repeat_.reverse ? fmt::format("({} - {})", turns() - 1, step) : step,
                             origin.turn_stride);
    return "(" + address + ")";
  }

  // Into the stage that the turn before the present one has left.
  void fetch(const std::string& step) {
    Code& code = source_.code;
    code.if_uniform(fmt::format("{} < {}", step, turns()), [&] {
      for (const auto& [block, placement] : residence_.placements) {
        if (!residence_.moves(block) || placement.storage != resident::Storage::shared) continue;
        code.call(fmt::format("fetch<{}, {}>", residence_.blocks[block].size(), residence_.threads),
                  {shared_address(residence_, block, fmt::format("{} % {}", step, residence_.stages)),
                   in_memory(block, step)});
      }
    });
    code.call("end_fetches_of_turn");
  }

  const Repeat& repeat_;
  const Plan& plan_;
  const resident::Residence& residence_;
  const JobContext& outer_;
  JobSource source_;
};

}  // namespace

JobSource resident_loop_source(const Job& job, const JobContext& context) {
  return ResidentLoopWriter(job, context).write();
}

}  // namespace ganglion::cuda
