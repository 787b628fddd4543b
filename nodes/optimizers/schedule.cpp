#include "nodes/optimizers/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "kernels/optimizers/schedule.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

// The project's length, and never a run's: a run in two parts must follow the same schedule.
int decay_steps(const NodeBuilder& builder, kernels::RateSchedule kind) {
  const Properties& properties = builder.properties();
  if (properties.has("decay_steps")) return properties.integer("decay_steps");
  if (kind == kernels::RateSchedule::constant) return 1;
  if (kind == kernels::RateSchedule::step)
    builder.refuse_property("schedule", "the schedule 'step' needs 'decay_steps'");
  if (!builder.graph().steps)
    builder.refuse_property("schedule", "this schedule needs 'decay_steps', or 'steps' in the project");
  const std::int64_t period = builder.model().training[builder.id()].period;
  const std::int64_t steps = *builder.graph().steps;
  const std::int64_t runs = period > 1 ? steps / period * builder.runs_of_a_step() : steps;
  return static_cast<int>(std::clamp<std::int64_t>(
      runs / properties.integer("window") - properties.integer("warmup_steps"), 1, std::numeric_limits<int>::max()));
}

// A decay by a factor ends too, where the rate becomes too small for a float.
std::optional<std::int64_t> updates_until_rate_zero(const kernels::ScheduleRate& schedule, float rate) {
  using enum kernels::RateSchedule;
  if (schedule.kind == constant || schedule.final_rate > 0 || rate == 0) return std::nullopt;
  double periods = 1;
  if (schedule.kind == step || schedule.kind == exponential) {
    if (schedule.decay_factor == 1) return std::nullopt;
    constexpr double rounds_to_zero = 0x1p-151;
    periods = std::ceil(std::log(rounds_to_zero / std::min(rate, 1.0F)) / std::log(double{schedule.decay_factor}));
  }
  return schedule.warmup_steps + static_cast<std::int64_t>(periods) * schedule.decay_steps;
}

}  // namespace

std::vector<Property> schedule_properties() {
  using enum PropertyType;
  return {
      {.name = "schedule",
       .type = choice,
       .help = "how the rate falls after the warm-up",
       .fallback = "constant",
       .choices = {"constant", "step", "exponential", "linear", "cosine"}},
      {.name = "warmup_steps",
       .type = integer,
       .help = "the number of updates over which the rate rises linearly at the start",
       .fallback = "0",
       .least = 0},
      {.name = "decay_steps",
       .type = integer,
       .help = "the number of updates over which the rate falls by decay_factor (step, exponential) or to final_rate "
               "(linear, cosine); "
               "by default the project's updates less the warm-up, and required for step",
       .least = 1},
      {.name = "decay_factor",
       .type = number,
       .help = "the factor by which the step and exponential schedules lower the rate",
       .fallback = "0.1",
       .least = 0,
       .most = 1,
       .excludes_least = true},
      {.name = "final_rate",
       .type = number,
       .help = "the rate at which the schedule stops falling",
       .fallback = "0",
       .least = 0},
  };
}

BlockRef add_schedule(NodeBuilder& network, float base_rate, const BlockRef& rate) {
  using enum kernels::RateSchedule;
  const Properties& properties = network.properties();
  const auto kind = properties.choice<kernels::RateSchedule>("schedule");
  if (kind == constant) network.warn_unused({"decay_steps", "final_rate"}, "without a 'schedule'");
  if (kind != step && kind != exponential) network.warn_unused({"decay_factor"}, "with this schedule");
  const BlockRef base = network.add_constant("base_rate", Array::of_floats({1}, {&base_rate, 1}));
  BlockRef updates = network.add_counter("updates");
  const kernels::ScheduleRate schedule{.base_rate = base,
                                       .updates = updates,
                                       .rate = rate,
                                       .kind = kind,
                                       .warmup_steps = properties.integer("warmup_steps"),
                                       .decay_steps = decay_steps(network, kind),
                                       .decay_factor = properties.number("decay_factor"),
                                       .final_rate = properties.number("final_rate")};
  network.add_task("schedule", Stage::measure, tasks::launch(schedule, updates));
  if (network.node().tasks_off.contains("schedule")) {
    network.warn_property(
        "schedule",
        "with the task 'schedule' off, a new run has a rate of 0; for a fixed rate use 'schedule: constant'");
  } else if (properties.boolean("learn")) {
    network.own_training().rate_ends_after = updates_until_rate_zero(schedule, base_rate);
  }
  return updates;
}

}  // namespace ganglion::nodes
