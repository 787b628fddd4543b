// Warp specialisation. A producer warp prefetches a step ahead of the workers, so that these never wait for device
// memory or a counter. It also runs a step behind them, so that they lose no time on what is only recorded. This file
// picks the commands that can move to it: those that pass values to or from the workers only through double buffers.
#include <algorithm>
#include <utility>

#include "engine/compiler/resident/passes.hpp"

namespace ganglion::resident {
namespace {

constexpr std::int64_t most_values = 8192;  // that the producer warp writes in a step

constexpr std::int64_t most_work = 512;  // of a command that computes; more is better shared among the workers

std::int64_t values_written(const Command& command) {
  std::int64_t values = 0;
  for (const Operand& operand : command.operands)
    values += operand.writes() ? std::int64_t{command.rows} * std::max(1, operand.stride()) : 0;
  return values;
}

// Shards, exchanges and the stages of a reduction are laid out for the workers.
bool is_plain_launch(const Command& command, const Residence& residence) {
  return command.launch() != nullptr && command.sharding.shards == 1 &&
         std::ranges::all_of(command.operands,
                             [&](const Operand& operand) { return residence.origins[operand.block].block >= 0; });
}

bool suits_one_warp(const Command& command) {
  const bool fetches = std::ranges::any_of(
      command.operands, [](const Operand& operand) { return operand.reach == Reach::anywhere && !operand.writes(); });
  const bool scatters = std::ranges::any_of(
      command.operands, [](const Operand& operand) { return operand.reach == Reach::anywhere && operand.writes(); });
  return !scatters && command.work() <= (fetches && !command.is_by_element() ? most_values : most_work);
}

// The workers may only read what the producer warp makes anew in each step, and only once it is finished.
bool can_run_before(const Command& early, const Command& other, bool other_comes_first, const BlockSet& carried) {
  for (const Operand& own : early.operands) {
    for (const Operand& operand : other.operands) {
      if (operand.block != own.block) continue;
      if (operand.writes() || (own.writes() && (other_comes_first || carried.contains(own.block)))) return false;
    }
  }
  return true;
}

// The workers may not see its results, and must leave alone what it reads until they make that anew.
bool can_run_after(const Command& late, const Command& other, bool other_comes_first, const BlockSet& carried) {
  return can_run_before(other, late, !other_comes_first, carried);
}

// Takes out those of the chosen commands that can move past all that stay.
Program take_out(Program& program, std::vector<bool> is_chosen, const BlockSet& carried,
                 decltype(can_run_before) can_move_past) {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (std::size_t index = 0; index < program.size(); ++index) {
      for (std::size_t other = 0; is_chosen[index] && other < program.size(); ++other) {
        if (is_chosen[other] || can_move_past(program[index], program[other], other < index, carried)) continue;
        is_chosen[index] = false;
        has_changed = true;
      }
    }
  }
  Program taken;
  Program rest;
  for (std::size_t index = 0; index < program.size(); ++index)
    (is_chosen[index] ? taken : rest).push_back(std::move(program[index]));
  program = std::move(rest);
  return taken;
}

}  // namespace

Program take_late_commands(Draft& draft, const BlockSet& carried) {
  Program& program = draft.program;
  BlockSet state = carried;
  for (const Command& command : program) {
    const auto records = [&](const Operand& operand) { return is_recording(command, operand); };
    for (const Operand& operand : command.operands) {
      if (operand.writes() && std::ranges::any_of(command.operands, records)) state.erase(operand.block);
    }
  }
  const std::vector<bool> serves_state = find_needed(program, state);
  std::vector<bool> is_late = find_needed(program, carried);
  for (std::size_t index = 0; index < program.size(); ++index)
    is_late[index] = is_late[index] && !serves_state[index] && is_plain_launch(program[index], draft.residence) &&
                     program[index].work() <= most_work;
  return take_out(program, is_late, carried, can_run_after);
}

Program take_early_commands(Draft& draft, const BlockSet& carried) {
  Program& program = draft.program;
  std::vector<bool> is_early;
  std::int64_t values = 0;
  for (const Command& command : program) {
    is_early.push_back(is_plain_launch(command, draft.residence) && suits_one_warp(command) &&
                       values + values_written(command) <= most_values);
    if (is_early.back()) values += values_written(command);
  }
  return take_out(program, is_early, carried, can_run_before);
}

}  // namespace ganglion::resident
