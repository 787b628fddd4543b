#include "engine/compiler/resident/residence.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/compiler/resident/passes.hpp"
#include "engine/compiler/resident/rewriting.hpp"
#include "engine/ir/patterns.hpp"
#include "kernels/core/basic.hpp"
#include "kernels/core/raster.hpp"

namespace ganglion::resident {
namespace {

std::int64_t command_count(const Program& program) {
  std::int64_t count = 0;
  for (const Command& command : program) count += command.body() != nullptr ? command_count(*command.body()) : 1;
  return count;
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

void find_shifted(const Program& program, BlockSet& shifted) {
  for (const Command& command : program) {
    if (command.body() != nullptr) find_shifted(*command.body(), shifted);
    if (command.repeat() == nullptr) continue;
    for (const auto& [block, shift] : command.repeat()->shifts) shifted.insert(block);
  }
}

BlockSet with_sequences(BlockSet blocks, const Residence& residence) {
  for (BlockId block = 0; block < std::ssize(residence.blocks); ++block) {
    if (residence.moves(block)) blocks.insert(block);
  }
  return blocks;
}

}  // namespace

BlockSet carried_blocks(const Program& program) {
  BlockSet carried;
  find_carried(program, {}, carried);
  return carried;
}

bool records_spikes(const Command& command) {
  return command.launch() != nullptr && command.launch()->kernel == &kernel_info<kernels::RecordSpikes>();
}

bool is_recording(const Command& command, const Operand& operand) {
  return command.launch() != nullptr && operand.reach == Reach::anywhere &&
         (command.launch()->kernel == &kernel_info<kernels::Record>() ||
          command.launch()->kernel == &kernel_info<kernels::RecordElement>() || records_spikes(command));
}

bool is_recording(const Command& command) {
  if (command.launch() != nullptr && command.launch()->kernel == &kernel_info<kernels::CountRecord>()) return true;
  return std::ranges::any_of(command.operands, [&](const Operand& operand) { return is_recording(command, operand); });
}

BlockSet moving_blocks(const Draft& draft) {
  BlockSet shifted;
  find_shifted(draft.program, shifted);
  return with_sequences(std::move(shifted), draft.residence);
}

BlockSet needed_blocks(const Draft& draft) { return with_sequences(carried_blocks(draft.program), draft.residence); }

BlockSet state_blocks(const Draft& draft) {
  Program unrecorded = draft.program;
  std::erase_if(unrecorded, [](const Command& command) { return is_recording(command); });
  return with_sequences(carried_blocks(unrecorded), draft.residence);
}

std::int64_t Residence::waves_on(const Chip& chip) const {
  return spans_grid ? chip.members
                    : ceil_div(std::int64_t{chip.members} * thread_blocks, std::max(1, chip.multiprocessors));
}

bool Residence::is_mailbox(BlockId block) const {
  const auto found = placements.find(block);
  return found != placements.end() && found->second.storage == Storage::mailbox;
}

BlockId Residence::add_block(Block block, Origin origin) {
  blocks.push_back(std::move(block));
  origins.push_back(origin);
  return static_cast<BlockId>(blocks.size()) - 1;
}

std::string find_obstacle(const Program& program) {
  constexpr std::int64_t most_commands = 600;  // compiling more takes minutes
  constexpr std::int64_t most_work = std::int64_t{1} << 26U;
  for (const Command& command : program) {
    if (const std::vector<std::string> tasks = command.host_tasks(); !tasks.empty())
      return fmt::format("'{}' waits for the host", tasks.front());
  }
  std::string plastic;
  for_each_plain_command(program, [&](const Command& command) {
    if (delivers_spikes(command) && spike_command_of(command) == SpikeCommand::none) plastic = command.task;
  });
  if (!plastic.empty()) return fmt::format("'{}' has plastic synapses", plastic);
  if (command_count(program) > most_commands)
    return fmt::format("a step has {} commands, and one kernel takes {}", with_commas(command_count(program)),
                       most_commands);
  if (work_of(program) > most_work)
    return fmt::format("a step has {} multiply-adds, and one kernel takes {}", with_commas(work_of(program)),
                       with_commas(most_work));
  return "";
}

int threads_for(const Program& program) {
  constexpr std::int64_t work_of_a_barrier = 6;
  constexpr std::int64_t most_work = 2000;
  bool has_spikes = false;  // whose routes work warp by warp
  for_each_plain_command(program, [&](const Command& command) { has_spikes = has_spikes || delivers_spikes(command); });
  return !has_spikes && work_of(program) <= std::min(most_work, work_of_a_barrier * command_count(program)) ? 1
                                                                                                            : workers;
}

StepParts parts_of(const Plan& plan) {
  const std::span<const Phase> all = plan.phases;
  const std::size_t early = plan.residence->has_early_phase ? 1 : 0;
  const std::size_t late = plan.residence->has_late_phase ? 1 : 0;
  return {all.first(early), all.subspan(early, all.size() - early - late), all.last(late)};
}

}  // namespace ganglion::resident
