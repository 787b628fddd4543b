// A sum is recorded as a clear and then additions. Storing the first term saves the clear and a read of the block.
#include <algorithm>
#include <unordered_map>

#include "engine/compiler/passes/passes.hpp"
#include "engine/ir/patterns.hpp"

namespace ganglion {

// Each clear also moves down to the first use of its block, or goes if that use adds to all of the block.
void store_first(Program& program) {
  std::unordered_map<BlockId, std::size_t> pending;
  Program result;
  for (std::size_t index = 0; index < program.size(); ++index) {
    Command& command = program[index];
    if (const Operand* cleared = cleared_operand(command); cleared != nullptr && cleared->covers_block) {
      pending[cleared->block] = index;
      continue;
    }
    for (Operand& operand : command.operands) {
      const auto clear = pending.find(operand.block);
      if (clear == pending.end()) continue;
      const bool only_use = std::ranges::count(command.operands, operand.block, &Operand::block) == 1;
      if (operand.access == Access::add && operand.covers_block && only_use) {
        operand.access = Access::write;
      } else {
        result.push_back(std::move(program[clear->second]));
      }
      pending.erase(clear);
    }
    result.push_back(std::move(command));
  }
  std::set<std::size_t> unused;
  for (const auto& [block, index] : pending) unused.insert(index);
  for (const std::size_t index : unused) result.push_back(std::move(program[index]));
  program = std::move(result);
}

}  // namespace ganglion
