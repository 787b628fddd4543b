// Takes a simulation through a step one task at a time. Nothing is fused, so every block can be read in between.
#pragma once

#include <span>

#include "engine/runtime/simulation.hpp"

namespace ganglion::live {

// The commands that one task has recorded, or the one command of a loop or branch around other tasks.
using TaskCommands = std::span<const Command>;

std::vector<TaskCommands> split_by_task(const Program& program);
bool holds_other_tasks(const Command& command);

// The node of a task such as "net/hidden forward".
std::string node_of_task(const std::string& task);

class TaskWalk {
 public:
  // The simulation must outlive it, and keep its plan.
  explicit TaskWalk(Simulation& simulation);

  const Program& program() const { return program_; }

  void begin_step();

  // Empty once the step has no task left.
  TaskCommands next() const { return frames_.empty() ? TaskCommands{} : frames_.back().tasks[frames_.back().index]; }

  void run_next();

  // Runs it too, and returns the device's seconds.
  double time_next();

 private:
  struct Frame {
    std::vector<TaskCommands> tasks;
    std::size_t index;
    const Repeat* repeat;
    int turn;
    Shifts shifts;
  };

  const Plan& plan_of_next();
  void enter(const Command& command);
  void seek_task();

  Simulation& simulation_;
  Program program_;
  std::map<const Command*, Plan> plans_;
  std::unique_ptr<Interpreter> interpreter_;
  std::vector<Frame> frames_;
};

}  // namespace ganglion::live
