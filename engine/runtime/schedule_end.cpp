#include "engine/runtime/schedule_end.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion {
namespace {

std::string remedy_for_rate(const Node& network) {
  return fmt::format("raise {}, or give the network a 'final_rate' or 'learn: false'",
                     network.properties.has("decay_steps") ? "its 'decay_steps'" : "the project's 'steps'");
}

}  // namespace

bool needs_longer_schedule(const Model& model, std::int64_t last_step) {
  if (!model.graph.steps || last_step <= *model.graph.steps) return false;
  bool follows_steps = false;
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    const Training& unit = model.training[id];
    const Node& node = model.graph.nodes[id];
    if (!unit.learns || !unit.rate_ends_after) continue;
    // The steps that are left after the last rollout bring no update, and still lengthen the schedule.
    const bool may_end_early = unit.period > 1 && !node.properties.has("decay_steps");
    if (!may_end_early && last_step / unit.period / unit.window <= *unit.rate_ends_after / model.runs_of_a_step(id))
      continue;
    if (node.properties.has("decay_steps")) {
      refuse("the rate of '{}' falls to 0 after {}, and the run has {}; {}", node.address,
             counted(*unit.rate_ends_after, "update"), counted(last_step, "step"), remedy_for_rate(node));
    }
    follows_steps = true;
  }
  return follows_steps;
}

std::int64_t steps_before_schedule_ends(Simulation& simulation, std::int64_t steps) {
  const Model& model = simulation.model();
  const std::int64_t planned = model.graph.steps.value_or(0) - simulation.steps_done();
  if (!model.graph.steps || steps <= planned) return steps;
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    const Training& unit = model.training[id];
    if (!unit.learns || !unit.rate_ends_after) continue;
    const Node& node = model.graph.nodes[id];
    const std::int64_t left =
        *unit.rate_ends_after - simulation.read(node.address + ".updates").values<std::int64_t>()[0];
    if (left <= 0 && planned <= 0) {
      throw Halt(fmt::format("the rate of '{}' has fallen to 0, so it would learn nothing after step {}; {}",
                             node.address, with_commas(simulation.steps_done()), remedy_for_rate(node)));
    }
    steps = std::min(steps,
                     std::max({planned, std::int64_t{1}, ((left - 1) * unit.window + 1) / model.runs_of_a_step(id)}));
  }
  return steps;
}

}  // namespace ganglion
