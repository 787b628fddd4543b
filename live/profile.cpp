#include "live/profile.hpp"

#include <algorithm>
#include <chrono>

#include "live/task_walk.hpp"

namespace ganglion::live {
namespace {

std::map<BlockId, Array> values_at_risk(const Program& program, Memory& memory) {
  std::map<BlockId, Array> saved;
  for (const Command& command : program) {
    for (const Operand& operand : command.operands) {
      if (operand.writes() && !saved.contains(operand.block)) saved.emplace(operand.block, memory.read(operand.block));
    }
  }
  return saved;
}

void time_step(TaskWalk& walk, std::map<std::string, double>& seconds) {
  for (walk.begin_step(); !walk.next().empty();) {
    double& total = seconds[walk.next().front().task];
    total += walk.time_next();
  }
}

}  // namespace

double Profile::total() const {
  double sum = 0;
  for (const TaskTime& time : tasks) sum += time.seconds;
  return sum;
}

Profile profile_tasks(Simulation& simulation) {
  constexpr auto enough_time = std::chrono::milliseconds(500);
  constexpr int enough_steps = 256;
  int window = 1;  // whole windows, or the backward pass would count too much or not at all
  for (const Training& unit : simulation.model().training) window = std::max(window, unit.window);

  TaskWalk walk(simulation);
  const std::map<BlockId, Array> saved = values_at_risk(walk.program(), simulation.memory());
  std::map<std::string, double> seconds;
  time_step(walk, seconds);  // loads the kernels and fills the caches
  seconds.clear();
  Profile profile{{}, 0};
  const auto end = std::chrono::steady_clock::now() + enough_time;
  do {
    for (int step = 0; step < window; ++step, ++profile.steps) time_step(walk, seconds);
  } while (profile.steps < enough_steps && std::chrono::steady_clock::now() < end);
  for (const auto& [block, values] : saved) simulation.memory().write(block, values);

  seconds.erase(std::string(Tracker::task));
  for (const auto& [task, sum] : seconds) profile.tasks.push_back({task, sum / profile.steps});
  std::ranges::stable_sort(profile.tasks, std::greater<>(), &TaskTime::seconds);
  return profile;
}

}  // namespace ganglion::live
