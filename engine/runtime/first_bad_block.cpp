#include "engine/runtime/first_bad_block.hpp"

#include "kernels/core/control.hpp"

namespace ganglion {

BadBlockFinder::BadBlockFinder(const Model& model, Device& device, Memory& memory)
    : model_(model), memory_(memory), interpreter_(device.interpreter(memory, model.graph.precision)) {}

void BadBlockFinder::run(const Program& program) {
  for (const Command& command : program) {
    if (const Branch* branch = command.branch()) {
      if (kernels::is_raised(memory_.read(branch->signal).values<float>()[0])) run(branch->body);
    } else if (const Repeat* loop = command.repeat(); loop != nullptr && loop->shifts.empty()) {
      for (int turn = 0; turn < loop->count; ++turn) run(loop->body);
    } else {
      run_command(command);
    }
  }
}

void BadBlockFinder::run_command(const Command& command) {
  std::optional<Origin> inherited;
  for (const Operand& operand : command.operands) {
    const Block& block = model_.blocks[operand.block];
    if (!operand.reads() || block.table) continue;
    if (!origins_.contains(operand.block) && (block.is_carried() || block.role == Role::constant))
      look_at(operand.block, "", std::nullopt);
    // A target may be NaN on purpose, so any other origin is the likelier.
    const std::optional<Origin>& origin = origins_[operand.block];
    if (origin && (!inherited || model_.blocks[inherited->block].may_hold_nan)) inherited = origin;
  }
  interpreter_->run(make_plan({command}, model_.blocks, {}, {.store_first = false, .drop_unread = false, .fuse = false},
                              {model_.graph.precision}),
                    {});
  for (const Operand& operand : command.operands) {
    if (operand.writes()) look_at(operand.block, command.task, inherited);
  }
}

void BadBlockFinder::look_at(BlockId block, const std::string& task, const std::optional<Origin>& inherited) {
  const Array array = memory_.read(block);
  origins_[block] = is_finite(array) ? std::nullopt : inherited;
  // A user knows a task's output better than its working blocks.
  const bool is_better_known = inherited && inherited->task == task &&
                               model_.blocks[inherited->block].role == Role::scratch &&
                               model_.blocks[block].role == Role::output;
  if ((inherited && !is_better_known) || is_finite(array)) return;
  const NonFinite bad = *find_non_finite(array);
  origins_[block] = {block, task,
                     fmt::format("'{}', with {} at index {} {}", model_.blocks[block].address, bad.text(), bad.index,
                                 task.empty() ? "from before that step" : "from the task '" + task + "'")};
}

std::optional<std::string> BadBlockFinder::origin_of_any(const std::vector<BlockId>& blocks) const {
  for (const BlockId block : blocks) {
    if (const auto found = origins_.find(block); found != origins_.end() && found->second) return found->second->text;
  }
  return std::nullopt;
}

}  // namespace ganglion
