// A warp of fetchers runs a step ahead of the workers, so that these never wait for device memory or a counter.
#include <algorithm>
#include <utility>

#include "engine/resident/steps.hpp"

namespace ganglion::resident {
namespace {

constexpr std::int64_t most_values = 8192;  // that the fetchers write in a step

std::int64_t values_written(const Command& command) {
  std::int64_t values = 0;
  for (const Operand& operand : command.operands)
    values += operand.writes() ? std::int64_t{command.rows} * std::max(1, operand.stride) : 0;
  return values;
}

// Arithmetic on more than a few values is better shared among the workers.
bool suits_one_warp(const Command& command) {
  const bool fetches = std::ranges::any_of(
      command.operands, [](const Operand& operand) { return operand.reach == Reach::anywhere && !operand.writes(); });
  const bool scatters = std::ranges::any_of(
      command.operands, [](const Operand& operand) { return operand.reach == Reach::anywhere && operand.writes(); });
  return command.launch() != nullptr && !scatters &&
         command.work() <= (fetches && !command.is_by_element() ? most_values : 512);
}

// The workers may only read what the fetchers make anew in each step, and only once it is finished.
bool can_run_before(const Command& early, const Command& other, bool other_comes_first, const BlockSet& carried) {
  for (const Operand& own : early.operands) {
    for (const Operand& operand : other.operands) {
      if (operand.block != own.block) continue;
      if (operand.writes() || (own.writes() && (other_comes_first || carried.contains(own.block)))) return false;
    }
  }
  return true;
}

}  // namespace

Program take_early_commands(Program& program, const BlockSet& carried) {
  std::vector<bool> is_early;
  std::int64_t values = 0;
  for (const Command& command : program) {
    is_early.push_back(suits_one_warp(command) && values + values_written(command) <= most_values);
    if (is_early.back()) values += values_written(command);
  }
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (std::size_t index = 0; index < program.size(); ++index) {
      for (std::size_t other = 0; is_early[index] && other < program.size(); ++other) {
        if (is_early[other] || can_run_before(program[index], program[other], other < index, carried)) continue;
        is_early[index] = false;
        has_changed = true;
      }
    }
  }
  Program early;
  Program rest;
  for (std::size_t index = 0; index < program.size(); ++index)
    (is_early[index] ? early : rest).push_back(std::move(program[index]));
  program = std::move(rest);
  return early;
}

}  // namespace ganglion::resident
