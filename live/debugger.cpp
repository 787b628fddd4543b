#include "live/debugger.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.hpp"

namespace ganglion::live {

Debugger::Debugger(Simulation& simulation, OnTrace on_trace)
    : simulation_(simulation), on_trace_(std::move(on_trace)), walk_(simulation) {}

std::optional<Stop> Debugger::advance(const Breaks& breaks) {
  if (next_task() == nullptr) {
    simulation_.begin_steps(1);
    walk_.begin_step();
  }
  std::optional<Stop> stop;
  if (const TaskCommands task = walk_.next(); !task.empty()) {
    const std::string& name = task.front().task;
    if (breaks.tasks.contains(name) && !std::exchange(has_stopped_here_, true))
      return Stop{node_of_task(name), fmt::format("Stopped before '{}'", name), false};
    has_stopped_here_ = false;
    walk_.run_next();
    if (breaks.on_nan) stop = find_nan(task);
  }
  if (next_task() != nullptr && next_task()->task == Tracker::task) walk_.run_next();
  if (next_task() == nullptr) simulation_.end_steps(1, on_trace_);
  return stop;
}

void Debugger::finish_step() {
  while (next_task() != nullptr) advance({});
}

std::optional<Stop> Debugger::find_nan(TaskCommands task) {
  std::set<BlockId> seen;
  for (const Command& command : task) {
    for (const Operand& operand : command.operands) {
      const Block& block = simulation_.model().blocks[operand.block];
      const bool matters = block.role != Role::scratch && !block.may_hold_nan;
      if (!operand.writes() || !matters || !seen.insert(operand.block).second) continue;
      const std::optional<NonFinite> bad = find_non_finite(simulation_.memory().read(operand.block));
      if (!bad) continue;
      return Stop{node_of_task(command.task),
                  fmt::format("'{}' wrote {} to '{}', at index {}, in step {}", command.task, bad->text(),
                              block.address, bad->index, with_commas(simulation_.steps_done() + 1)),
                  true};
    }
  }
  return std::nullopt;
}

}  // namespace ganglion::live
