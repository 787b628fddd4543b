// Dead code elimination. It goes backwards, with the blocks whose values something later still wants.
#include <algorithm>

#include "engine/compiler/passes/passes.hpp"

namespace ganglion {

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

}  // namespace ganglion
