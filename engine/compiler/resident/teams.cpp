// Plans a step or a time loop for each team of threads that might suit it, and takes the one that the cost model
// expects to be fastest. The trials leave out what is only observed.
#include <algorithm>
#include <limits>
#include <set>
#include <stdexcept>

#include "engine/compiler/cost_model.hpp"
#include "engine/compiler/resident/passes.hpp"
#include "engine/compiler/resident/rewriting.hpp"

namespace ganglion::resident {
namespace {

struct ThreadTeam {
  int threads;
  int thread_blocks = 1;
  bool spans_grid = false;
};

// One warp cannot read a matrix that lies in the registers of many, so each thread records its own values.
void record_matrices_by_element(Draft& draft) {
  constexpr std::int64_t least_values = 1024;
  const std::vector<Block>& blocks = draft.residence.blocks;
  for (Command& command : std::exchange(draft.program, {})) {
    const bool is_record = is_recording(command) && !command.is_by_element();
    const BlockRef values =
        is_record ? BlockRef(command.operands[0].block, blocks[command.operands[0].block]) : BlockRef();
    if (values && values.rank() == 2 && values.size() >= least_values) {
      record_by_element(command, values.rows(), values.columns(), {}, blocks, draft.program);
    } else {
      draft.program.push_back(std::move(command));
    }
  }
}

std::optional<Plan> arrange(Draft draft, const BlockSet& wanted, bool with_producer_warp, int shared_bytes,
                            Precision precision) {
  const int letters_bytes = share_spike_routes(draft);
  const BlockSet needed = needed_blocks(draft);
  const BlockSet carried = carried_blocks(draft.program);
  // One warp needs no wider barrier, so each of these is at most one phase.
  std::vector<Phase> early;
  std::vector<Phase> late;
  if (with_producer_warp) {
    early = schedule(take_early_commands(draft, carried), producers, nullptr);
    late = schedule(take_late_commands(draft, carried), producers, nullptr);
  }
  Plan plan{.residence = std::move(draft.residence), .fused = true, .precision = precision};
  plan.residence->has_early_phase = !early.empty();
  plan.residence->has_late_phase = !late.empty();
  plan.phases = std::move(early);
  std::ranges::move(schedule(std::move(draft.program), plan.residence->threads, &needed,
                             plan.residence->thread_blocks == 1 ? &carried : nullptr),
                    std::back_inserter(plan.phases));
  std::ranges::move(late, std::back_inserter(plan.phases));
  send_early(plan.phases, *plan.residence);
  if (letters_bytes > shared_bytes || !place_blocks(plan, carried, wanted, shared_bytes - letters_bytes))
    return std::nullopt;
  place_spike_routes(*plan.residence, letters_bytes, shared_bytes);
  return plan;
}

// Whether a block that a thread block changes, or reads much of in every step, has found no room on the chip.
bool spills(const Plan& plan) {
  const Residence& residence = *plan.residence;
  bool found = false;
  for_each_job(plan.phases, [&](const Job& job) {
    if (job.kind == JobKind::nested) return;
    for (const Command& command : job.commands) {
      for (const Operand& operand : command.operands) {
        const Storage storage = residence.placements.at(operand.block).storage;
        const bool is_table = command.launch() != nullptr && operand.reach == Reach::anywhere && !operand.is_strided;
        found = found || storage == Storage::private_global ||
                (storage == Storage::global && !is_table && !residence.moves(operand.block));
      }
    }
  });
  return found;
}

class TeamChooser {
 public:
  TeamChooser(Draft draft, const Context& context, bool is_loop)
      : draft_(std::move(draft)), context_(context), is_loop_(is_loop) {
    find_spike_routes(draft_);
    expose_broadcasts(draft_.program, draft_.residence.blocks);
    merge_rotations(draft_.program, draft_.residence.blocks);

    context_.simplify(draft_.program, written_blocks(draft_.program));
    unrecorded_ = draft_;
    std::erase_if(unrecorded_.program, [](const Command& command) { return is_recording(command); });
    state_ = needed_blocks(unrecorded_);
  }

  int longest_axis() const {
    Draft probe = unrecorded_;
    probe.residence.thread_blocks = 2;
    find_reductions(probe);
    return longest_shardable_axis(probe);
  }

  void try_team(ThreadTeam team, bool may_spill = false) {
    constexpr double cost_of_the_grid = 1.1;  // it leaves no room for other runs, so it has to gain something
    // An eighth of the room is left for what may be observed.
    const int room = team.thread_blocks > 1 ? context_.chip.shared_bytes / 8 * 7 : context_.chip.shared_bytes;
    const std::optional<Plan> plan = plan_for(team, unrecorded_, state_, room);
    if (!plan || (!may_spill && spills(*plan))) return;
    const double time = estimate_on_gpu(*plan) * (team.spans_grid ? cost_of_the_grid : 1);
    const auto waves = static_cast<double>(plan->residence->waves_on(context_.chip));
    // Only the choice of the grid depends on the population, so that a member mostly rounds as it would alone.
    if (team.spans_grid ? time * waves >= best_time_ * best_waves_ : time >= best_time_) return;
    best_time_ = time;
    best_waves_ = waves;
    best_ = team;
  }

  std::optional<Plan> plan_on_chip(ThreadTeam team, const BlockSet& wanted) const {
    std::optional<Plan> plan = plan_for(team, draft_, wanted, context_.chip.shared_bytes);
    return plan && !spills(*plan) ? plan : std::nullopt;
  }

  double best_time() const { return best_time_; }

  Plan best_plan(const BlockSet& wanted) {
    std::optional<Plan> plan = plan_for(best_, std::move(draft_), wanted, context_.chip.shared_bytes);
    if (!plan || (is_loop_ && plan->residence->scratch_bytes > 0))
      throw std::runtime_error(
          "what is observed does not fit beside the rest in a resident kernel; observe less, or use the stepwise "
          "executor");
    return std::move(*plan);
  }

 private:
  std::optional<Plan> plan_for(ThreadTeam team, Draft draft, const BlockSet& wanted, int shared_bytes) const {
    draft.residence.threads = team.threads;
    draft.residence.thread_blocks = team.thread_blocks;
    draft.residence.spans_grid = team.spans_grid;
    find_reductions(draft);
    if (!partition(draft)) return std::nullopt;
    record_matrices_by_element(draft);
    context_.simplify(draft.program, wanted);
    add_heartbeats(draft);
    std::optional<Plan> plan;
    if (!is_loop_ && draft.residence.threads > 1) plan = arrange(draft, wanted, true, shared_bytes, context_.precision);
    if (!plan) plan = arrange(std::move(draft), wanted, false, shared_bytes, context_.precision);
    if (plan) set_crowding(*plan->residence);
    return plan;
  }

  // Several thread blocks share a multiprocessor well, as long as they mostly wait.
  void set_crowding(Residence& residence) const {
    constexpr int registers = 65536;
    constexpr int other_registers = 48;  // of a thread
    constexpr int most_threads = 512;
    const int together = std::max(
        1, std::min({registers / (residence.threads * (residence.slots + other_registers)),
                     context_.chip.shared_bytes / (residence.shared_bytes + 1024), most_threads / residence.threads}));
    const auto on_one = static_cast<int>(
        ceil_div(std::int64_t{residence.groups} * residence.thread_blocks, std::max(1, context_.chip.multiprocessors)));
    residence.crowding = static_cast<double>(ceil_div(on_one, together)) *
                         (std::min(on_one, together) * residence.threads > workers ? 1.25 : 1);
  }

  Draft draft_;
  const Context& context_;
  bool is_loop_;
  Draft unrecorded_;
  BlockSet state_;
  ThreadTeam best_{};
  double best_waves_ = 1;
  double best_time_ = std::numeric_limits<double>::infinity();
};

BlockSet wanted_in(const Draft& draft, const BlockSet& wanted) {
  BlockSet own;
  for (BlockId block = 0; block < std::ssize(draft.residence.blocks); ++block) {
    if (wanted.contains(draft.residence.origins[block].block)) own.insert(block);
  }
  return own;
}

// The sizes of the first axis of what a loop writes, the largest first, and last of all 1.
std::set<int, std::greater<>> possible_batches(const Repeat& repeat, const std::vector<Block>& blocks) {
  std::set<int, std::greater<>> batches{1};
  for (const BlockId block : written_blocks(repeat.body)) {
    if (!blocks[block].shape.empty()) batches.insert(static_cast<int>(blocks[block].shape.front()));
  }
  return batches;
}

}  // namespace

Plan plan_step(Program program, const BlockSet& wanted, int threads, const Context& context) {
  Draft draft{std::move(program), {}};
  for (const Block& block : context.blocks)
    draft.residence.add_block(block, {static_cast<BlockId>(draft.residence.blocks.size())});
  const bool has_tiles = loop_over_tiles(draft, wanted);
  TeamChooser chooser(std::move(draft), context, false);
  chooser.try_team({threads}, true);
  const Chip& chip = context.chip;
  if (const int length = threads > 1 && !has_tiles ? chooser.longest_axis() : 0; length > 0) {
    if (chip.largest_cluster > 1) chooser.try_team({threads, chip.largest_cluster});
    // As many thread blocks as get a share. Fewer of them exchange their values sooner.
    std::set<std::int64_t> counts;
    for (const int part : {4, 2, 1})
      counts.insert(ceil_div(length, ceil_div(length, std::max(1, chip.multiprocessors / part))));
    counts.insert(chip.multiprocessors);
    for (const std::int64_t count : counts) {
      if (count > chip.largest_cluster) chooser.try_team({threads, static_cast<int>(count), true});
    }
  }
  return chooser.best_plan(wanted);
}

std::optional<Plan> plan_loop(const Repeat& repeat, const BlockSet& wanted, double microseconds,
                              const Context& context) {
  constexpr double of_a_launch = 4;  // with the loading of its weights
  for (const int groups : possible_batches(repeat, context.blocks)) {
    std::optional<Draft> draft = slice_batch(repeat, groups, context.blocks);
    if (!draft) continue;
    if (!find_obstacle(draft->program).empty()) return std::nullopt;
    const BlockSet wanted_here = wanted_in(*draft, wanted);
    TeamChooser chooser(std::move(*draft), context, true);
    for (int threads = workers; threads >= kernels::warp_lanes; threads /= 2) chooser.try_team({threads});
    if (chooser.longest_axis() > 0) {
      for (int blocks = 2; blocks <= context.chip.largest_cluster; blocks *= 2) chooser.try_team({workers, blocks});
    }
    if (of_a_launch + repeat.count * chooser.best_time() >= microseconds) return std::nullopt;
    return chooser.best_plan(wanted_here);
  }
  return std::nullopt;
}

std::optional<Plan> plan_tiles(const Repeat& repeat, const BlockSet& wanted, const Context& context) {
  Draft draft = slice_tile(repeat, wanted, context.blocks);
  if (!find_obstacle(draft.program).empty()) return std::nullopt;
  BlockSet wanted_here = wanted_in(draft, wanted);
  wanted_here.merge(moving_blocks(draft));
  return TeamChooser(std::move(draft), context, true).plan_on_chip({workers}, wanted_here);
}

}  // namespace ganglion::resident
