// The gradient of a sum is copied to each of its terms, so a residual network would store every such gradient twice.
// Readers of a copy take its source instead, and `drop_unread` then removes the copy. No result changes.
#include <algorithm>

#include "engine/compiler/passes/adaptation.hpp"
#include "engine/compiler/resident/rewriting.hpp"
#include "kernels/core/basic.hpp"

namespace ganglion {
namespace {

bool copies_a_large_block(const Command& command) {
  constexpr std::int64_t least_values = 1 << 16;
  const Launch* launch = command.launch();
  const auto is_whole = [](const Operand& operand) { return operand.reach == Reach::own && operand.covers_block; };
  return launch != nullptr &&
         (launch->kernel == &kernel_info<kernels::Copy>() || launch->kernel == &kernel_info<kernels::AddProduct>()) &&
         command.operands.size() == 2 && std::ranges::all_of(command.operands, is_whole) &&
         command.operands[0].layout == command.operands[1].layout && command.operands[1].replaces_block() &&
         command.work() >= least_values;
}

}  // namespace

void forward_copies(Program& program) {
  std::map<BlockId, Command> copies;  // by their results, for as long as both blocks stay as they are
  for (Command& command : std::exchange(program, {})) {
    const auto uses_of = [&](BlockId block) { return std::ranges::count(command.operands, block, &Operand::block); };
    const auto is_written = [&](BlockId block) {
      return std::ranges::any_of(command.operands,
                                 [&](const Operand& each) { return each.block == block && each.writes(); });
    };
    Program additions;
    for (Operand& operand : command.operands) {
      const auto found = copies.find(operand.block);
      if (found == copies.end() || command.body() != nullptr || command.visits_host()) continue;
      const Command& copy = found->second;
      const BlockId source = copy.operands[0].block;
      if (is_written(source)) continue;
      if (!is_written(operand.block)) {
        operand.block = source;
      } else if (operand.access == Access::add && operand.covers_block && uses_of(operand.block) == 1 &&
                 !command.is_product()) {
        // The two terms change places, and the addition fuses with whatever takes the sum.
        operand.access = Access::write;
        Operand total = copy.operands[1];
        total.access = Access::add;
        additions.push_back(resident::make_copy(command.task, copy.operands[0], total, copy.rows, copy.columns));
      }
    }
    std::erase_if(
        copies, [&](const auto& copy) { return is_written(copy.first) || is_written(copy.second.operands[0].block); });
    if (additions.empty() && copies_a_large_block(command)) copies.emplace(command.operands[1].block, command);
    program.push_back(std::move(command));
    std::ranges::move(additions, std::back_inserter(program));
  }
}

}  // namespace ganglion
