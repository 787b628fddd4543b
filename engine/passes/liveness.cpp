#include <algorithm>

#include "engine/passes/passes.hpp"

namespace ganglion {

std::vector<bool> read_before_written(const Program& program, std::size_t block_count) {
  std::vector<bool> carried(block_count);
  std::vector<bool> written(block_count);
  for (const Command& command : program) {
    for (const Operand& operand : command.operands) {
      if (operand.reads() && !written[operand.block]) carried[operand.block] = true;
    }
    for (const Operand& operand : command.operands) {
      if (operand.replaces_block()) written[operand.block] = true;
    }
  }
  return carried;
}

void drop_unread(Program& program, std::vector<bool> live) {
  Program needed;
  for (auto command = program.rbegin(); command != program.rend(); ++command) {
    const auto is_wanted = [&](const Operand& operand) { return operand.writes() && live[operand.block]; };
    if (std::ranges::none_of(command->operands, is_wanted)) continue;
    for (const Operand& operand : command->operands) {
      if (operand.replaces_block()) live[operand.block] = false;
    }
    for (const Operand& operand : command->operands) {
      if (operand.reads()) live[operand.block] = true;
    }
    needed.push_back(std::move(*command));
  }
  std::ranges::reverse(needed);
  program = std::move(needed);
}

void mark_unstored(std::vector<Phase>& phases, const std::vector<bool>& kept) {
  std::vector<bool> wanted_later = kept;
  for (auto phase = phases.rbegin(); phase != phases.rend(); ++phase) {
    for (Job& job : *phase) {
      for (const Command& command : job.commands) {
        for (const Operand& operand : command.operands) {
          if (operand.writes() && !wanted_later[operand.block]) job.unstored.insert(operand.block);
        }
      }
    }
    for_each_operand(*phase, [&](const Operand& operand) {
      if (operand.reads()) wanted_later[operand.block] = true;
    });
  }
}

}  // namespace ganglion
