// A bias and an activation cost little while a product's results are still in the registers of the warp that made them.
// Otherwise they take a barrier, a trip through shared memory, and room there.
#include <algorithm>

#include "engine/compiler/resident/passes.hpp"

namespace ganglion::resident {
namespace {

bool conflicts(const Command& one, const Command& other) {
  return std::ranges::any_of(one.operands, [&](const Operand& own) {
    return std::ranges::any_of(other.operands, [&](const Operand& operand) {
      return operand.block == own.block && (operand.writes() || own.writes());
    });
  });
}

// Wherever the two meet, they must meet in the same element.
bool meets_by_element(const Command& earlier, const Command& later) {
  for (const Operand& first : earlier.operands) {
    const bool is_own = earlier.is_product() ? &first == &earlier.product().result : first.reach == Reach::own;
    for (const Operand& second : later.operands) {
      if (first.block != second.block || (!first.writes() && !second.writes())) continue;
      if (!is_own || second.reach != Reach::own || second.is_strided || first.offset() != second.offset() ||
          first.stride() != second.stride())
        return false;
    }
  }
  return true;
}

bool can_follow(const Command& product, const Command& command, const BlockSet& carried) {
  return command.is_by_element() && command.rows == product.rows && command.columns == product.columns &&
         spike_command_of(command) == SpikeCommand::none && !is_recording(command) &&
         meets_by_element(product, command) && std::ranges::none_of(command.operands, [&](const Operand& operand) {
           if (operand.reach == Reach::own) return carried.contains(operand.block);
           // Results past the product's edges go through it too, so it must not look anything up by them.
           return operand.writes() || (operand.reach == Reach::anywhere && !operand.is_strided);
         });
}

}  // namespace

std::vector<Program> take_epilogues(Program& program, std::vector<bool>& is_needed, int threads,
                                    const BlockSet& carried) {
  std::vector<Program> epilogues;
  for (std::ptrdiff_t index = 0; index < std::ssize(program); ++index) {
    Program& epilogue = epilogues.emplace_back();
    if (method_of(program[index], threads) != Method::fragments) continue;
    const Command& product = program[index];
    BlockSet results{product.product().result.block};
    for (std::ptrdiff_t next = index + 1; next < std::ssize(program);) {
      const Command& command = program[next];
      if (std::ranges::none_of(command.operands, [&](const Operand& each) { return results.contains(each.block); })) {
        ++next;
        continue;
      }
      if (is_needed[next] != is_needed[index] || !can_follow(product, command, carried) ||
          !std::ranges::all_of(epilogue, [&](const Command& earlier) { return meets_by_element(earlier, command); }) ||
          std::any_of(program.begin() + index + 1, program.begin() + next,
                      [&](const Command& passed) { return conflicts(passed, command); }))
        break;
      for (const Operand& operand : command.operands) {
        if (operand.writes()) results.insert(operand.block);
      }
      epilogue.push_back(command);
      program.erase(program.begin() + next);
      is_needed.erase(is_needed.begin() + next);
    }
  }
  return epilogues;
}

}  // namespace ganglion::resident
