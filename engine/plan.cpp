#include "engine/plan.hpp"

#include "engine/passes/passes.hpp"

namespace ganglion {

Plan make_plan(Program program, const std::vector<Block>& blocks, std::vector<bool> kept, Passes passes,
               Precision precision) {
  if (passes.store_first) store_first(program);
  const std::vector<bool> carried = read_before_written(program, blocks.size());
  for (std::size_t block = 0; block < blocks.size(); ++block) kept[block] = kept[block] || carried[block];
  if (passes.drop_unread) drop_unread(program, kept);

  Plan plan{.fused = passes.fuse, .precision = precision};
  if (!passes.fuse) {
    for (Command& command : program) plan.phases.push_back({Job{layout_of(command), {std::move(command)}, {}}});
    return plan;
  }
  plan.phases = fuse(std::move(program), blocks.size());
  mark_unstored(plan.phases, kept);
  if (passes.overlap) plan.overlap = find_overlap(plan.phases, blocks, carried);
  return plan;
}

}  // namespace ganglion
