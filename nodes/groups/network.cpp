#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "nodes/layers/weights.hpp"
#include "nodes/registry.hpp"
#include "nodes/signals/signals.hpp"

namespace ganglion::nodes {
namespace {

using enum tasks::Method;

double number_or(const Properties& properties, const char* name, double fallback) {
  return properties.has(name) ? properties.precise_number(name) : fallback;
}

tasks::Optimizer read_optimizer(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  tasks::Optimizer o{.method = properties.choice<tasks::Method>("optimizer")};
  const std::string because = "with this optimizer";
  if (o.method == sgd || o.method == rmsprop) {
    o.momentum = properties.number("momentum");
  } else if (properties.number("momentum") > 0) {
    builder.warn_unused({"momentum"}, because);
  }
  if (!o.is_adam()) builder.warn_unused({"beta1", "beta2"}, because);
  if (o.is_adam() || o.method == sgd) builder.warn_unused({"smoothing"}, because);
  if (o.method == sgd) builder.warn_unused({"epsilon"}, because);
  if (o.method == adamw) {
    o.weight_decay = properties.number("weight_decay");
  } else {
    builder.warn_unused({"weight_decay"}, "without adamw; the other optimizers take 'l2'");
  }
  o.beta1 = properties.precise_number("beta1");
  o.smoothing = o.is_adam() ? properties.precise_number("beta2")
                            : number_or(properties, "smoothing", o.method == rmsprop ? 0.99 : 0.9);
  o.epsilon = static_cast<float>(number_or(properties, "epsilon", o.method == adadelta ? 1e-6 : 1e-8));
  o.l1 = properties.number("l1");
  o.l2 = properties.number("l2");
  o.clip_norm = static_cast<float>(number_or(properties, "clip_norm", 0));
  o.clip_value = static_cast<float>(number_or(properties, "clip_value", 0));

  o.rate = builder.add_block("current_rate", Role::output, {1});
  if (o.is_adam()) {
    o.step_size = builder.add_block("step_size", Role::scratch, {1});
    o.deviation_scale = builder.add_block("deviation_scale", Role::scratch, {1});
  }
  if (o.clip_norm > 0) {
    o.squared_norm = builder.add_block("squared_gradient_norm", Role::delta, {1});
    builder.built().summed.push_back(o.squared_norm.id());
  }
  return o;
}

// The project's length, and never a run's: a run in two parts must follow the same schedule.
int decay_steps(const NodeBuilder& builder, kernels::RateSchedule curve) {
  const Properties& properties = builder.properties();
  if (properties.has("decay_steps")) return properties.integer("decay_steps");
  if (curve == kernels::RateSchedule::constant) return 1;
  if (curve == kernels::RateSchedule::step)
    builder.refuse_property("schedule", "the schedule 'step' needs 'decay_steps'");
  if (!builder.graph().steps)
    builder.refuse_property("schedule", "this schedule needs 'decay_steps', or 'steps' in the project");
  return static_cast<int>(std::clamp<std::int64_t>(
      *builder.graph().steps / properties.integer("window") - properties.integer("warmup_steps"), 1,
      std::numeric_limits<int>::max()));
}

// A decay by a factor ends too, where the rate becomes too small for a float.
std::optional<std::int64_t> updates_until_rate_zero(const tasks::ScheduleRate& schedule, float rate) {
  using enum kernels::RateSchedule;
  if (schedule.curve == constant || schedule.final_rate > 0 || rate == 0) return std::nullopt;
  double periods = 1;
  if (schedule.curve == step || schedule.curve == exponential) {
    if (schedule.decay_factor == 1) return std::nullopt;
    constexpr double rounds_to_zero = 0x1p-151;
    periods = std::ceil(std::log(rounds_to_zero / std::min(rate, 1.0F)) / std::log(double{schedule.decay_factor}));
  }
  return schedule.warmup_steps + static_cast<std::int64_t>(periods) * schedule.decay_steps;
}

void add_schedule(NodeBuilder& builder, const tasks::Optimizer& optimizer) {
  using enum kernels::RateSchedule;
  const Properties& properties = builder.properties();
  const auto curve = properties.choice<kernels::RateSchedule>("schedule");
  if (curve == constant) builder.warn_unused({"decay_steps", "final_rate"}, "without a 'schedule'");
  if (curve != step && curve != exponential) builder.warn_unused({"decay_factor"}, "with this schedule");
  const auto rate = static_cast<float>(number_or(properties, "rate",
                                                 optimizer.is_adam()            ? 0.001
                                                 : optimizer.method == adadelta ? 1
                                                                                : 0.01));
  const tasks::ScheduleRate schedule{.optimizer = optimizer,
                                     .base_rate = builder.add_constant("base_rate", Array::of_floats({1}, {&rate, 1})),
                                     .updates = builder.add_counter("updates"),
                                     .curve = curve,
                                     .warmup_steps = properties.integer("warmup_steps"),
                                     .decay_steps = decay_steps(builder, curve),
                                     .decay_factor = properties.number("decay_factor"),
                                     .final_rate = properties.number("final_rate")};
  builder.add_task("schedule", Stage::measure, schedule);
  if (properties.boolean("learn") && !builder.node().tasks_off.contains("schedule"))
    builder.built().rate_ends_after = updates_until_rate_zero(schedule, rate);
}

void build_network(NodeBuilder& builder) {
  const tasks::Optimizer optimizer = read_optimizer(builder);
  add_schedule(builder, optimizer);
  if (builder.node().tasks_off.contains("schedule")) {
    builder.warn_property(
        "schedule",
        "with the task 'schedule' off, a new run has a rate of 0; for a fixed rate use 'schedule: constant'");
  }
  builder.built().carries_gradients = true;
  builder.built().window = builder.properties().integer("window");
  if (const std::optional<std::int64_t> steps = builder.graph().steps; steps > 0 && steps < builder.built().window) {
    builder.warn_property("window", "'window' is longer than the project's 'steps', so the network never updates");
  }
  builder.built().learns = builder.properties().boolean("learn");
  if (const BlockRef signal = signal_input(builder, 0)) builder.built().to_learn.all.push_back({signal, true});
  builder.built().context = Training{optimizer, {}};
}

Property amount(const char* name, const char* help, const char* fallback = "") {
  return {.name = name, .type = PropertyType::number, .help = help, .fallback = fallback, .least = 0};
}

Property positive(const char* name, const char* help) {
  return {.name = name, .type = PropertyType::number, .help = help, .least = 0, .excludes_least = true};
}

Property fraction(const char* name, const char* help, const char* fallback = "") {
  return {.name = name,
          .type = PropertyType::number,
          .help = help,
          .fallback = fallback,
          .least = 0,
          .most = 1,
          .excludes_most = true};
}

}  // namespace

NodeType network() {
  using enum PropertyType;
  return {
      .name = "Network",
      .summary = "A group that learns: it runs its nodes forward, then backward, and updates their weights.",
      .nesting = Nesting::unit,
      .ports = {{"learn", "while this signal is not raised, it only runs forward", true}},
      .properties =
          {
              {.name = "optimizer",
               .type = choice,
               .help = "each has PyTorch's formula and defaults",
               .fallback = "sgd",
               .choices = {"sgd", "rmsprop", "adadelta", "adam", "adamw"}},
              {.name = "rate",
               .type = number,
               .help = "the learning rate; by default 0.01, for adam and adamw 0.001, and for adadelta 1",
               .least = 0,
               .live = true},
              {.name = "learn", .type = boolean, .help = "if false, it only runs forward", .fallback = "true"},
              {.name = "window",
               .type = integer,
               .help = "it keeps this many steps, and then updates once on the mean of their losses, going back "
                       "through time",
               .fallback = "1",
               .least = 1,
               .most = 100'000},
              amount("momentum", "of sgd and rmsprop", "0"),
              fraction("beta1", "adam's smoothing of the gradient", "0.9"),
              fraction("beta2", "adam's smoothing of the squared gradient", "0.999"),
              fraction("smoothing", "of the squared gradient; by default 0.99 for rmsprop and 0.9 for adadelta"),
              positive("epsilon", "keeps a division finite; by default 1e-8, and for adadelta 1e-6"),
              amount("l1", "times the sign of each *weights block, added to its gradient", "0"),
              amount("l2", "times each *weights block, added to its gradient", "0"),
              amount("weight_decay", "adamw's decay of weights and biases", "0.01"),
              positive("clip_norm", "scales the gradients down to this joint norm, before l1 and l2"),
              positive("clip_value", "limits each value of the gradients, after clip_norm"),
              {.name = "schedule",
               .type = choice,
               .help = "how the rate falls after the warm-up",
               .fallback = "constant",
               .choices = {"constant", "step", "exponential", "linear", "cosine"}},
              {.name = "warmup_steps",
               .type = integer,
               .help = "updates over which the rate first rises in a line",
               .fallback = "0",
               .least = 0},
              {.name = "decay_steps",
               .type = integer,
               .help = "updates in which the rate falls by decay_factor, or for linear and cosine to final_rate; "
                       "by default the "
                       "project's updates less the warm-up, and required for step",
               .least = 1},
              {.name = "decay_factor",
               .type = number,
               .help = "of step and exponential",
               .fallback = "0.1",
               .least = 0,
               .most = 1,
               .excludes_least = true},
              amount("final_rate", "where the fall ends", "0"),
          },
      .blocks = {{"current_rate", "the rate of the latest update"}, {"updates", "the number of updates so far"}},
      .tasks = {{"schedule", "sets the rate and counts the update; without it the rate stays as it was, at first 0"}},
      .build = build_network};
}

}  // namespace ganglion::nodes
