#include "live/task_walk.hpp"

#include <algorithm>

#include "kernels/core/control.hpp"

namespace ganglion::live {

bool holds_other_tasks(const Command& command) {
  const auto is_other = [&](const Command& inner) { return inner.task != command.task || holds_other_tasks(inner); };
  return command.body() != nullptr && std::ranges::any_of(*command.body(), is_other);
}

std::vector<TaskCommands> split_by_task(const Program& program) {
  std::vector<TaskCommands> tasks;
  for (auto first = program.begin(); first != program.end();) {
    const auto ends_task = [&](const Command& command) {
      return command.task != first->task || holds_other_tasks(command);
    };
    const auto end = holds_other_tasks(*first) ? first + 1 : std::find_if(first, program.end(), ends_task);
    tasks.emplace_back(first, end);
    first = end;
  }
  return tasks;
}

std::string node_of_task(const std::string& task) { return task.substr(0, task.rfind(' ')); }

TaskWalk::TaskWalk(Simulation& simulation) : simulation_(simulation), program_(simulation.program()) {}

void TaskWalk::begin_step() {
  if (!interpreter_)
    interpreter_ = simulation_.backend().device->interpreter(simulation_.memory(), simulation_.plan().precision);
  frames_ = {{split_by_task(program_), 0, nullptr, 0, {}}};
  seek_task();
}

const Plan& TaskWalk::plan_of_next() {
  const TaskCommands task = next();
  const auto [entry, is_new] = plans_.try_emplace(task.data());
  if (is_new) {
    entry->second =
        make_plan({task.begin(), task.end()}, simulation_.model().blocks, {},
                  {.store_first = false, .drop_unread = false, .fuse = false, .jit = simulation_.backend().passes.jit},
                  {simulation_.plan().precision});
  }
  return entry->second;
}

void TaskWalk::run_next() {
  interpreter_->run(plan_of_next(), frames_.back().shifts);
  ++frames_.back().index;
  seek_task();
}

double TaskWalk::time_next() {
  const double seconds = interpreter_->time(plan_of_next(), frames_.back().shifts);
  ++frames_.back().index;
  seek_task();
  return seconds;
}

void TaskWalk::enter(const Command& command) {
  const Shifts outer = frames_.back().shifts;
  ++frames_.back().index;
  if (const Repeat* repeat = command.repeat()) {
    frames_.push_back({split_by_task(repeat->body), 0, repeat, 0, repeat->shifts_at(0, outer)});
  } else if (kernels::is_raised(simulation_.memory().read(command.branch()->signal).values<float>()[0])) {
    frames_.push_back({split_by_task(*command.body()), 0, nullptr, 0, outer});
  }
}

void TaskWalk::seek_task() {
  while (!frames_.empty()) {
    Frame& frame = frames_.back();
    if (frame.index < frame.tasks.size()) {
      if (!holds_other_tasks(next().front())) return;
      enter(next().front());
    } else if (frame.repeat != nullptr && ++frame.turn < frame.repeat->count) {
      frame.index = 0;
      frame.shifts = frame.repeat->shifts_at(frame.turn, frames_[frames_.size() - 2].shifts);
    } else {
      frames_.pop_back();
    }
  }
}

}  // namespace ganglion::live
