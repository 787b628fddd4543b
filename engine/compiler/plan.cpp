#include "engine/compiler/plan.hpp"

#include <algorithm>
#include <unordered_map>

#include "engine/compiler/bands.hpp"
#include "engine/compiler/cost_model.hpp"
#include "engine/compiler/passes/passes.hpp"
#include "engine/compiler/passes/tall_batches.hpp"
#include "engine/compiler/resident/rewriting.hpp"
#include "engine/compiler/slabs.hpp"
#include "engine/ir/patterns.hpp"

namespace ganglion {
namespace {

// For each block, the commands that need what others have left in it.
using Readers = std::unordered_map<BlockId, int>;

Readers count_readers(const Program& program) {
  Readers readers;
  for (const Command& command : program) {
    for (const BlockId block : exposed_reads({&command, 1})) ++readers[block];
  }
  return readers;
}

BlockSet wanted_outside(const Command& nested, const BlockSet& wanted, const Readers& readers) {
  const BlockSet own = exposed_reads({&nested, 1});
  BlockSet outside;
  for (const Operand& operand : nested.operands) {
    const auto found = readers.find(operand.block);
    const bool has_other_readers = found != readers.end() && found->second > (own.contains(operand.block) ? 1 : 0);
    if (wanted.contains(operand.block) || has_other_readers) outside.insert(operand.block);
  }
  return outside;
}

// Many short rows get a warp each, since a multiprocessor holds few thread blocks of the usual size. A sum of so few
// values has the same order in any team.
int threads_for_rows(const Job& job) {
  constexpr int least_rows = 4096;
  constexpr int widest = 2 * kernels::warp_lanes;
  const auto is_short = [](const Command& command) {
    return command.launch() != nullptr && command.columns <= widest &&
           std::ranges::all_of(command.operands, [&](const Operand& operand) {
             return command.is_by_element() || (operand.reach != Reach::anywhere && operand.width <= widest);
           });
  };
  return job.rows() >= least_rows && std::ranges::all_of(job.commands, is_short) ? kernels::warp_lanes : job.threads;
}

// Its tiles need four warps. While there are few of them, it keeps the others, and shares a kernel with its phase.
void fit_attention(Job& job, const resident::Chip& chip) {
  constexpr int steps_of_a_tile = 64;
  job.most_shared_bytes = std::max(job.most_shared_bytes, chip.shared_bytes - 1024);
  if (job.rows() * ceil_div(job.columns(), steps_of_a_tile) > chip.multiprocessors)
    job.threads = 4 * kernels::warp_lanes;
}

struct Planner {
  Passes passes;
  const std::vector<Block>& blocks;
  Target target;
  LargeProducts large_products;

  resident::Context resident_context() const {
    return {blocks, target.chip, target.precision, [this](Program& program, const BlockSet& wanted) {
              simplify(program, wanted);
              simplify_bodies(program, wanted);
            }};
  }

  void expand_small_products(Program& program) const {
    if (target.has_blas && passes.fuse) expand_batched_products(program, blocks, false);
  }

  // Returns the blocks that must be there after the program: those wanted, and those that its next run reads.
  BlockSet simplify(Program& program, const BlockSet& wanted) const {
    if (passes.store_first) store_first(program);
    BlockSet kept = read_before_written(program);
    kept.insert(wanted.begin(), wanted.end());
    if (passes.drop_unread) drop_unread(program, kept);
    return kept;
  }

  std::vector<Phase> arrange(Program program, const BlockSet& wanted, const BlockSet& kept,
                             const BlockSet& late = {}) const {
    const Readers readers = count_readers(program);
    std::vector<Phase> phases;
    if (passes.fuse) {
      phases = fuse(std::move(program), large_products, late);
      mark_unstored(phases, kept);
    } else {
      for (Command& command : program)
        phases.push_back({Job{.kind = job_kind_of(command), .commands = {std::move(command)}}});
    }
    for (Phase& phase : phases) {
      for (Job& job : phase) {
        if (job.kind == JobKind::rows) job.threads = threads_for_rows(job);
        if (job.kind == JobKind::solo && as_attention(job.commands.front())) fit_attention(job, target.chip);
        if (job.kind == JobKind::nested) arrange_body(job, wanted_outside(job.commands.front(), wanted, readers));
      }
    }
    return phases;
  }

  void arrange_overlapped(Plan& plan, Program program, const BlockSet& wanted, const BlockSet& kept) const {
    const BlockSet carried = read_before_written(program);
    plan.phases = arrange(program, wanted, kept);
    plan.overlap = find_overlap(plan.phases, blocks, carried);
    if (plan.overlap || plan.phases.size() < 3) return;

    // What needs the last phase's results, as an agent that acts does, may fit just as well into the second phase.
    BlockSet late;
    for_each_operand(plan.phases.back(), [&](const Operand& operand) {
      if (operand.writes()) late.insert(operand.block);
    });
    std::vector<Phase> phases = arrange(std::move(program), wanted, kept, late);
    if (phases.size() <= plan.phases.size() && !phases[0].empty()) plan.overlap = find_overlap(phases, blocks, carried);
    if (plan.overlap) plan.phases = std::move(phases);
  }

  void simplify_bodies(Program& program, const BlockSet& wanted) const {
    const Readers readers = count_readers(program);
    for (Command& command : program) {
      if (command.body() == nullptr) continue;
      const BlockSet outside = wanted_outside(command, wanted, readers);
      simplify_bodies(*command.body(), simplify(*command.body(), outside));
    }
  }

  // Null unless it should beat a kernel for each phase of each turn.
  std::shared_ptr<const Plan> plan_resident_loop(const Repeat& repeat, const BlockSet& wanted) const {
    if (std::ranges::any_of(repeat.body, [](const Command& command) {
          return command.body() != nullptr || delivers_spikes(command) || needs_bands(command);
        }))
      return nullptr;
    Program body = repeat.body;
    expand_small_products(body);
    const double in_phases = repeat.count * estimate_on_gpu({.phases = fuse(std::move(body), large_products, {})});
    std::optional<Plan> plan = resident::plan_loop(repeat, wanted, in_phases, resident_context());
    return plan ? std::make_shared<const Plan>(std::move(*plan)) : nullptr;
  }

  // The thread blocks of a large cluster need so many registers that a multiprocessor holds one or two.
  bool fits_at_once(const Cluster& cluster, const Command& loop) const {
    return cluster.blocks < 4 ||
           loop.body()->front().rows * cluster.blocks * cluster.blocks <= 8 * target.chip.multiprocessors;
  }

  void arrange_body(Job& job, const BlockSet& wanted) const {
    Command& command = job.commands.front();
    // Decided before anything is dropped, so that what is observed cannot change the order of a sum.
    if (command.repeat() != nullptr && command.repeat()->tiling) {
      if (std::optional<Plan> tile = resident::plan_tiles(*command.repeat(), wanted, resident_context()))
        job.turn = std::make_shared<const Plan>(std::move(*tile));
    } else if (passes.fuse && passes.keep_on_chip) {
      job.cluster = find_cluster(command, target.chip.largest_cluster);
      job.keeps_rows_apart = large_products == LargeProducts::fuse_like_small_ones && keeps_rows_apart(command);
      // The kernel for one product has the quicker product, but passes each command's values through shared memory.
      constexpr std::size_t longest_cell = 8;
      if (command.repeat() != nullptr && target.chip.multiprocessors > 0 &&
          (!job.cluster || command.body()->size() > longest_cell))
        job.turn = plan_resident_loop(*command.repeat(), wanted);
      if (job.turn) job.cluster.reset();
      if (!job.turn && target.precision != Precision::fp32 && !(job.cluster && fits_at_once(*job.cluster, command)))
        job.groups = find_row_groups(command, target.chip);
      if (job.groups) job.cluster.reset();
    }
    expand_small_products(*command.body());
    const BlockSet kept = simplify(*command.body(), wanted);
    if (job.cluster || job.groups || job.turn) {
      job.kind = JobKind::recurrence;
    } else if (job.keeps_rows_apart && !command.body()->empty()) {
      job.inner = {{Job{.kind = JobKind::rows, .commands = std::move(*command.body())}}};
      mark_unstored(job.inner, kept);
    } else {
      job.inner = arrange(std::move(*command.body()), wanted, kept);
    }
  }
};

}  // namespace

Plan make_plan(Program program, const std::vector<Block>& blocks, const std::vector<bool>& kept, Passes passes,
               Target target) {
  BlockSet wanted;
  for (BlockId block = 0; block < std::ssize(kept); ++block) {
    if (kept[block]) wanted.insert(block);
  }
  const Planner planner{passes, blocks, target,
                        target.has_blas ? LargeProducts::take_epilogues : LargeProducts::fuse_like_small_ones};
  if (target.resident_threads > 0) {
    expand_batched_products(program, blocks, true);
    if (target.resident_threads > 1) tile_in_thread_block(program, blocks, target.chip.shared_bytes);
    return resident::plan_step(std::move(program), wanted, target.resident_threads, planner.resident_context());
  }
  planner.expand_small_products(program);
  const BlockSet all_kept = planner.simplify(program, wanted);
  BlockSet lasting = exposed_reads(program);
  lasting.insert(wanted.begin(), wanted.end());
  Plan plan{.fused = passes.fuse, .may_generate_loops = passes.jit, .precision = target.precision};
  for (const Command& command : program) {
    for (std::string& task : command.host_tasks()) plan.round_trips.push_back(std::move(task));
  }
  plan.may_be_captured = passes.capture && plan.round_trips.empty();  // a CUDA graph cannot stop for the host
  if (!passes.fuse || !passes.overlap || !plan.round_trips.empty()) {
    plan.phases = planner.arrange(std::move(program), wanted, all_kept);
  } else {
    planner.arrange_overlapped(plan, std::move(program), wanted, all_kept);
  }
  if (passes.fuse && passes.share_memory && plan.round_trips.empty())
    plan.lifetimes = find_lifetimes(plan, blocks, lasting);
  return plan;
}

std::optional<Plan> make_unobserved_plan(const Program& program, const std::vector<Block>& blocks,
                                         const std::vector<bool>& kept, Passes passes, Target target) {
  constexpr double least_saving = 0.02;  // of an estimate that overrates what fuses
  if (!passes.drop_unread) return std::nullopt;
  std::vector<bool> still_kept(kept.size());
  for (BlockId block = 0; block < std::ssize(kept); ++block)
    still_kept[block] = kept[block] && blocks[block].is_carried();
  // A branch may not be taken in the last step.
  for (const Command& command : program) {
    for (const Operand& operand : command.operands) {
      if (command.body() != nullptr) still_kept[operand.block] = kept[operand.block];
    }
  }
  const auto time_for = [&](const std::vector<bool>& wanted) {
    BlockSet live = read_before_written(program);
    for (BlockId block = 0; block < std::ssize(wanted); ++block) {
      if (wanted[block]) live.insert(block);
    }
    Program needed = program;
    drop_unread(needed, std::move(live));
    return estimate_on_cpu(needed);
  };
  if (time_for(still_kept) >= (1 - least_saving) * time_for(kept)) return std::nullopt;
  return make_plan(program, blocks, still_kept, passes, target);
}

bool fits_on_chip(const Repeat& tiled, const std::vector<Block>& blocks, Passes passes, Target target) {
  const Planner planner{passes, blocks, target, LargeProducts::take_epilogues};
  return resident::plan_tiles(tiled, resident::written_blocks(tiled.body), planner.resident_context()).has_value();
}

}  // namespace ganglion
