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

BlockSet read_before_written(const Program& program) {
  BlockSet carried;
  BlockSet written;
  for (const Command& command : program) {
    for (const Operand& operand : command.operands) {
      if (operand.reads() && !written.contains(operand.block)) carried.insert(operand.block);
    }
    for (const Operand& operand : command.operands) {
      if (operand.replaces_block()) written.insert(operand.block);
    }
  }
  return carried;
}

BlockSet exposed_reads(std::span<const Command> program) {
  BlockSet exposed;
  BlockSet written;
  for (const Command& command : program) {
    BlockSet reads = command.branch() != nullptr ? exposed_reads(*command.body()) : BlockSet{};
    for (const Operand& operand : command.operands) {
      if (command.branch() != nullptr ? operand.block == command.branch()->signal : operand.reads())
        reads.insert(operand.block);
    }
    for (const BlockId block : reads) {
      if (!written.contains(block)) exposed.insert(block);
    }
    for (const Operand& operand : command.operands) {
      if (operand.replaces_block()) written.insert(operand.block);
    }
  }
  return exposed;
}

void drop_unread(Program& program, BlockSet live) {
  Program needed;
  for (auto command = program.rbegin(); command != program.rend(); ++command) {
    const auto is_wanted = [&](const Operand& operand) { return operand.writes() && live.contains(operand.block); };
    if (std::ranges::none_of(command->operands, is_wanted) && command->host_tasks().empty()) continue;
    for (const Operand& operand : command->operands) {
      if (operand.replaces_block()) live.erase(operand.block);
    }
    for (const Operand& operand : command->operands) {
      if (operand.reads()) live.insert(operand.block);
    }
    needed.push_back(std::move(*command));
  }
  std::ranges::reverse(needed);
  program = std::move(needed);
}

Lifetimes find_lifetimes(const Plan& plan, const std::vector<Block>& blocks, const BlockSet& kept) {
  constexpr std::size_t least_bytes = 16'384;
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

void mark_unstored(std::vector<Phase>& phases, BlockSet wanted_later) {
  for (auto phase = phases.rbegin(); phase != phases.rend(); ++phase) {
    for (Job& job : *phase) {
      for (const Command& command : job.commands) {
        for (const Operand& operand : command.operands) {
          if (operand.writes() && !wanted_later.contains(operand.block)) job.unstored.insert(operand.block);
        }
      }
    }
    for_each_operand(*phase, [&](const Operand& operand) {
      if (operand.reads()) wanted_later.insert(operand.block);
    });
  }
}

}  // namespace ganglion
