#pragma once

#include "engine/ir/commands.hpp"
#include "kernels/data/counter.hpp"

namespace ganglion::tasks {

// A task that is one kernel.
template <class Kernel>
struct Launch {
  Kernel kernel;
  int rows;
  int columns;

  void execute(Commands& commands) const { commands.launch(kernel, rows, columns); }
};

template <class Kernel>
Launch<Kernel> launch(const Kernel& kernel, int rows, int columns) {
  return {kernel, rows, columns};
}

template <class Kernel>
Launch<Kernel> launch(const Kernel& kernel, const BlockRef& over) {
  return {kernel, over.rows(), over.columns()};
}

inline Launch<kernels::Advance> count_run(const BlockRef& runs) { return launch(kernels::Advance{runs, 1}, runs); }

template <class Task>
auto unless_evaluating(const Task& task) {
  return [task](Commands& commands) {
    if (commands.mode() != Mode::evaluation) task.execute(commands);
  };
}

}  // namespace ganglion::tasks
