#include "engine/plan.hpp"

#include "engine/passes/passes.hpp"

namespace ganglion {
namespace {

struct Planner {
  std::size_t block_count;
  Passes passes;
  int largest_cluster;

  // Leaves in `carried` the blocks that the program reads from its last run.
  void simplify(Program& program, std::vector<bool>& kept, std::vector<bool>& carried) const {
    if (passes.store_first) store_first(program);
    carried = read_before_written(program, block_count);
    for (std::size_t block = 0; block < block_count; ++block) kept[block] = kept[block] || carried[block];
    if (passes.drop_unread) drop_unread(program, kept);
  }

  std::vector<Phase> arrange(Program program, const std::vector<bool>& wanted, std::vector<bool>& carried) const {
    std::vector<bool> kept = wanted;
    simplify(program, kept, carried);
    std::vector<int> uses(block_count);
    for (const Command& command : program) {
      for (const Operand& operand : command.operands) ++uses[operand.block];
    }

    std::vector<Phase> phases;
    if (passes.fuse) {
      phases = fuse(std::move(program), block_count);
      mark_unstored(phases, kept);
    } else {
      for (Command& command : program)
        phases.push_back({Job{.layout = layout_of(command), .commands = {std::move(command)}}});
    }
    for (Phase& phase : phases) {
      for (Job& job : phase) {
        if (job.layout == Layout::nested) arrange_body(job, wanted, uses);
      }
    }
    return phases;
  }

  void arrange_body(Job& job, std::vector<bool> wanted, const std::vector<int>& uses) const {
    Command& command = job.commands.front();
    for (const Operand& operand : command.operands)
      wanted[operand.block] = wanted[operand.block] || uses[operand.block] > 1;
    std::vector<bool> carried;
    // Decided before anything is dropped, so that what is observed cannot change the order of a sum.
    if (passes.fuse && passes.keep_on_chip) job.cluster = find_cluster(command, largest_cluster);
    if (job.cluster) {
      job.layout = Layout::recurrence;
      simplify(*command.body(), wanted, carried);
    } else {
      job.inner = arrange(std::move(*command.body()), wanted, carried);
    }
  }
};

}  // namespace

Plan make_plan(Program program, const std::vector<Block>& blocks, const std::vector<bool>& kept, Passes passes,
               Target target) {
  std::vector<bool> carried;
  Plan plan{.phases = Planner{blocks.size(), passes, target.largest_cluster}.arrange(std::move(program), kept, carried),
            .fused = passes.fuse,
            .precision = target.precision};
  if (passes.fuse && passes.overlap) plan.overlap = find_overlap(plan.phases, blocks, carried);
  return plan;
}

}  // namespace ganglion
