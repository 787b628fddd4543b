#pragma once

#include <string>
#include <vector>

#include "engine/runtime/simulation.hpp"

namespace ganglion::live {

struct TaskTime {
  std::string task;
  double seconds;  // of the device, in an average step
};

struct Profile {
  std::vector<TaskTime> tasks;  // the slowest first
  int steps;

  double total() const;
};

// Times each task by itself over some steps, and then puts every value back.
Profile profile_tasks(Simulation& simulation);

}  // namespace ganglion::live
