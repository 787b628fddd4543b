#include "tasks/data/random.hpp"

#include <cmath>

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {
namespace {

using enum kernels::Distribution;

void read_bounds(NodeBuilder& builder, tasks::Draw& draw) {
  const float low = builder.properties().number("low");
  const float high = builder.properties().number("high");
  if (!(low < high) || std::isinf(high - low)) {
    builder.refuse_property(
        "high", fmt::format("'high' must lie above 'low' and a finite way from it, but they are {} and {}", high, low));
  }
  draw.offset = low;
  draw.scale = high - low;
  if (draw.distribution != integer) return;
  if (std::floor(low) != low || std::floor(high) != high || std::max({-low, high, high - low}) > 0x1p24F) {
    builder.refuse_property("high",
                            "for integers, 'low', 'high' and their distance must be whole numbers within 16,777,216");
  }
  builder.edit(draw.output).range = ValueRange{low, high - 1, true};
}

void build_random(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  // Not in nested braces, whose members GCC 12 destroys twice if a later initialiser throws.
  const tasks::RandomStream stream{builder.add_random_key("key"), builder.add_counter("runs")};
  tasks::Draw draw{.stream = stream,
                   .output = builder.add_block("output", Role::output, properties.sizes("shape")),
                   .distribution = properties.choice<kernels::Distribution>("distribution"),
                   .probability = properties.number("probability")};
  const std::string because = "on this distribution";
  if (draw.distribution == uniform || draw.distribution == integer) {
    read_bounds(builder, draw);
  } else {
    builder.warn_unused({"low", "high"}, because);
  }
  if (draw.distribution == normal) {
    draw.offset = properties.number("mean");
    draw.scale = properties.number("deviation");
  } else {
    builder.warn_unused({"mean", "deviation"}, because);
  }
  if (draw.distribution != bernoulli) builder.warn_unused({"probability"}, because);
  builder.add_task("draw", Stage::forward, draw);
}

}  // namespace

NodeType random() {
  return {.name = "Random",
          .summary = "New random values at every step. They are determined by the seed and the node's address.",
          .properties =
              {
                  {.name = "shape",
                   .type = PropertyType::sizes,
                   .help = "the shape of the output, with the batch first",
                   .required = true,
                   .least = 1},
                  {.name = "distribution",
                   .type = PropertyType::choice,
                   .help = "the distribution; uniform and integer values are at least low and less than high",
                   .fallback = "uniform",
                   .choices = {"uniform", "normal", "bernoulli", "integer"}},
                  {.name = "low",
                   .type = PropertyType::number,
                   .help = "the lower bound of uniform and integer",
                   .fallback = "0"},
                  {.name = "high",
                   .type = PropertyType::number,
                   .help = "the upper bound of uniform and integer",
                   .fallback = "1"},
                  {.name = "mean", .type = PropertyType::number, .help = "the mean of normal", .fallback = "0"},
                  {.name = "deviation",
                   .type = PropertyType::number,
                   .help = "the standard deviation of normal",
                   .fallback = "1",
                   .least = 0},
                  {.name = "probability",
                   .type = PropertyType::number,
                   .help = "the probability that bernoulli gives 1 instead of 0",
                   .fallback = "0.5",
                   .least = 0,
                   .most = 1},
              },
          .blocks = {{"output", "the values"}},
          .tasks = {{"draw", "draws the next values"}},
          .build = build_random,
          .traits = {.makes_nan = MakesNan::never, .repeats_a_row = always, .binds_weights = false}};
}

}  // namespace ganglion::nodes
