// Stepping by tasks, breakpoints, and the search for the first NaN.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "live/task_walk.hpp"

namespace ganglion::live {

struct Breaks {
  std::set<std::string> tasks;  // stops before these
  bool on_nan = false;          // stops after a task that wrote a NaN or an infinity

  bool any() const { return on_nan || !tasks.empty(); }
};

struct Stop {
  std::string node;
  std::string reason;
  bool is_fault;
};

class Debugger {
 public:
  Debugger(Simulation& simulation, OnTrace on_trace);

  const Program& program() const { return walk_.program(); }

  // Null between steps.
  const Command* next_task() const { return walk_.next().data(); }

  // Runs one task, or else stops at its breakpoint, once. Between steps it starts the next.
  std::optional<Stop> advance(const Breaks& breaks);

  void finish_step();

 private:
  std::optional<Stop> find_nan(TaskCommands task);

  Simulation& simulation_;
  OnTrace on_trace_;
  TaskWalk walk_;
  bool has_stopped_here_ = false;
};

}  // namespace ganglion::live
