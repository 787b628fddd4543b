#include "engine/compiler/resident/residence.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/compiler/resident/passes.hpp"
#include "engine/ir/commands.hpp"
#include "kernels/core/basic.hpp"

namespace ganglion::resident {
namespace {

std::int64_t command_count(const Program& program) {
  std::int64_t count = 0;
  for (const Command& command : program) count += command.body() != nullptr ? command_count(*command.body()) : 1;
  return count;
}

// In a launch of one row, a row that all share is the command's own, and so is a single value in one of one element.
void claim_own_values(Program& program, const std::vector<Block>& blocks) {
  for (Command& command : program) {
    if (Program* body = command.body()) claim_own_values(*body, blocks);
    if (!command.is_by_element() || command.rows != 1) continue;
    for (Operand& operand : command.operands) {
      if ((operand.reach != Reach::column && operand.reach != Reach::single) || operand.offset() != 0 ||
          blocks[operand.block].size() != command.columns || (operand.reach == Reach::single && command.columns > 1))
        continue;
      operand.reach = Reach::own;
      operand.layout = StridedLayout::dense({1, command.columns});
      operand.width = command.columns;
      operand.covers_block = true;
    }
  }
}

// One warp cannot read a matrix that lies in the registers of many, so each thread records its own values.
Program with_matrices_recorded_by_element(Program program, const std::vector<Block>& blocks) {
  constexpr std::int64_t least_values = 1024;
  Program result;
  for (Command& command : program) {
    const auto ref = [&](int operand) {
      return BlockRef(command.operands[operand].block, blocks[command.operands[operand].block]);
    };
    if (command.launch() != nullptr && command.launch()->kernel == &kernel_info<kernels::Record>() &&
        ref(0).rank() == 2 && ref(0).size() >= least_values) {
      Commands commands(blocks, result, command.task);
      const BlockRef ring = ref(1);
      commands.launch(kernels::RecordElement{ref(0), ref(2), ring, ring.length(0), ref(0).columns(), command.columns},
                      ref(0));
      commands.launch(kernels::CountRecord{ref(2)}, 1, 1);
    } else {
      result.push_back(std::move(command));
    }
  }
  return result;
}

void find_carried(const Program& program, BlockSet written, BlockSet& carried) {
  for (const Command& command : program) {
    if (const Repeat* repeat = command.repeat()) {
      for (const auto& [block, shift] : repeat->shifts) carried.insert(block);
    }
    if (const Branch* branch = command.branch(); branch != nullptr && !written.contains(branch->signal))
      carried.insert(branch->signal);
    if (command.body() != nullptr) find_carried(*command.body(), written, carried);
    for (const Operand& operand : command.operands) {
      if (command.body() == nullptr && operand.reads() && !written.contains(operand.block))
        carried.insert(operand.block);
    }
    for (const Operand& operand : command.operands) {
      if (operand.replaces_block()) written.insert(operand.block);
    }
  }
}

}  // namespace

BlockSet carried_blocks(const Program& program) {
  BlockSet carried;
  find_carried(program, {}, carried);
  return carried;
}

bool is_recording(const Command& command, const Operand& operand) {
  return command.launch() != nullptr && operand.reach == Reach::anywhere &&
         (command.launch()->kernel == &kernel_info<kernels::Record>() ||
          command.launch()->kernel == &kernel_info<kernels::RecordElement>());
}

bool Residence::is_sharded(const Job& job) const {
  return job.commands.front().body() == nullptr && std::ranges::any_of(job.commands, [&](const Command& command) {
           return std::ranges::any_of(command.operands,
                                      [&](const Operand& operand) { return placements.at(operand.block).is_sharded; });
         });
}

std::string find_obstacle(const Program& program) {
  constexpr std::int64_t most_commands = 600;  // compiling more takes minutes
  constexpr std::int64_t most_work = std::int64_t{1} << 25U;
  for (const Command& command : program) {
    if (const std::vector<std::string> tasks = command.host_tasks(); !tasks.empty())
      return fmt::format("'{}' waits for the host", tasks.front());
  }
  if (command_count(program) > most_commands)
    return fmt::format("a step has {} commands, and one kernel takes {}", with_commas(command_count(program)),
                       most_commands);
  if (work_of(program) > most_work)
    return fmt::format("a step has {} multiply-adds, and one cluster takes {}", with_commas(work_of(program)),
                       with_commas(most_work));
  return "";
}

int threads_for(const Program& program) {
  constexpr std::int64_t work_of_a_barrier = 6;
  constexpr std::int64_t most_work = 2000;
  return work_of(program) <= std::min(most_work, work_of_a_barrier * command_count(program)) ? 1 : workers;
}

StepParts parts_of(const Plan& plan) {
  const std::span<const Phase> all = plan.phases;
  const std::size_t early = plan.residence->has_early_phase ? 1 : 0;
  const std::size_t late = plan.residence->has_late_phase ? 1 : 0;
  return {all.first(early), all.subspan(early, all.size() - early - late), all.last(late)};
}

void make_resident(Plan& plan, Program program, const std::vector<Block>& blocks, const BlockSet& wanted, int threads,
                   Chip chip) {
  program = with_matrices_recorded_by_element(std::move(program), blocks);
  claim_own_values(program, blocks);
  const BlockSet carried = carried_blocks(program);
  const auto arrange = [&](Program step, bool with_producer_warp) {
    // One warp needs no wider barrier, so each of these is at most one phase.
    std::vector<Phase> early;
    std::vector<Phase> late;
    if (with_producer_warp) {
      early = schedule(take_early_commands(step, carried), producers, nullptr);
      late = schedule(take_late_commands(step, carried), producers, nullptr);
    }
    plan.residence = {.threads = threads, .has_early_phase = !early.empty(), .has_late_phase = !late.empty()};
    plan.phases = std::move(early);
    std::ranges::move(schedule(std::move(step), threads, &carried), std::back_inserter(plan.phases));
    std::ranges::move(late, std::back_inserter(plan.phases));
    place_blocks(plan, blocks, carried, wanted, chip);
  };
  arrange(program, threads > 1);
  const auto lacks_room = [](const auto& entry) {
    return entry.second.is_double_buffered && entry.second.storage != Storage::shared;
  };
  if (std::ranges::any_of(plan.residence->placements, lacks_room)) arrange(std::move(program), false);
}

}  // namespace ganglion::resident
