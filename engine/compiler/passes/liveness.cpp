// Which blocks carry values into a program, and which must carry them out of a job.
#include "engine/compiler/passes/passes.hpp"

namespace ganglion {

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
