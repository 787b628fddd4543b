// Finds the phases in which each temporary block is live. A Workspace then lets those that are apart share a buffer.
#include <algorithm>

#include "engine/compiler/passes/passes.hpp"

namespace ganglion {
namespace {

// The phases in a branch count one by one, and the other jobs of its phase last through all of them.
void note_uses(const std::vector<Phase>& phases, std::size_t& now, Lifetimes& lifetimes) {
  for (const Phase& phase : phases) {
    const std::size_t first = now;
    std::vector<BlockId> used;
    for (const Job& job : phase) {
      if (const Branch* branch = job.commands.front().branch()) {
        used.push_back(branch->signal);
        note_uses(job.inner, now, lifetimes);
        continue;
      }
      for (const Command& command : job.commands) {
        for (const Operand& operand : command.operands) used.push_back(operand.block);
      }
    }
    for (const BlockId block : used) {
      Lifetime& lifetime = lifetimes.try_emplace(block, Lifetime{first, now}).first->second;
      lifetime = {std::min(lifetime.first, first), now};
    }
    ++now;
  }
}

}  // namespace

Lifetimes find_lifetimes(const Plan& plan, const std::vector<Block>& blocks, const BlockSet& kept) {
  constexpr std::size_t least_bytes = 16'384;  // sharing a smaller block saves too little
  Lifetimes lifetimes;
  std::size_t now = 0;
  note_uses(plan.phases, now, lifetimes);
  std::erase_if(lifetimes, [&](const auto& entry) {
    const Block& block = blocks[entry.first];
    const bool starts_in_the_step_before = plan.overlap && entry.second.first == 0;
    return kept.contains(entry.first) || block.initial || block.bytes() < least_bytes || starts_in_the_step_before;
  });
  return lifetimes;
}

}  // namespace ganglion
