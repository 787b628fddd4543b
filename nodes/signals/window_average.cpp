#include <cstdint>
#include <string>

#include "engine/model/node_builder.hpp"
#include "kernels/signals/window_average.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/signals/long_sums.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

struct Laps {
  Array ring;
  Array lap_sum;
};

// Format 1 holds a queue of the last inputs for each sample, the oldest first.
Laps laps_from_queue(const SavedBlocks& saved, const std::string& node, const Shape& ring_shape) {
  const Array& queue = saved(node + ".queue");
  const Array& runs = saved(node + ".runs");
  if (queue.type != ElementType::f32 || element_count(queue.shape) != element_count(ring_shape) ||
      runs.type != ElementType::i64 || element_count(runs.shape) != 1 || runs.values<std::int64_t>()[0] < 0)
    refuse("'{}' had another window when the run was saved", node);
  Laps laps{Array::zeros(ElementType::f32, ring_shape),
            Array::zeros(ElementType::f32, Shape(ring_shape.begin() + 1, ring_shape.end()))};
  const std::int64_t length = ring_shape[0];
  const std::int64_t size = element_count(laps.lap_sum.shape);
  const std::int64_t width = size / ring_shape[1];
  const std::int64_t in_this_lap = runs.values<std::int64_t>()[0] % length;
  for (std::int64_t index = 0; index < size; ++index) {
    double of_this_lap = 0;
    double from_there = 0;
    for (std::int64_t age = 0; age < length; ++age) {
      const float value = queue.values<float>()[(index / width * length + length - 1 - age) * width + index % width];
      (age < in_this_lap ? of_this_lap : from_there) += value;
      laps.ring.values<float>()[(in_this_lap + length - 1 - age) % length * size + index] =
          age < in_this_lap ? value : static_cast<float>(from_there);
    }
    laps.lap_sum.values<float>()[index] = static_cast<float>(of_this_lap);
  }
  return laps;
}

void build_window_average(NodeBuilder& builder) {
  const BlockRef input = builder.input(0);
  const int length = builder.properties().integer("steps");
  Shape shape = input.shape();
  shape.insert(shape.begin(), length);
  const BlockRef ring = builder.add_block("ring", Role::state, shape);
  const LongSum lap = add_long_sum(builder, "lap_sum", input.shape());
  const auto part_of_laps = [&](Array Laps::*part) {
    return [part, shape, node = builder.node().address](const SavedBlocks& saved) -> Array {
      return laps_from_queue(saved, node, shape).*part;
    };
  };
  builder.edit(ring).from_format_1 = part_of_laps(&Laps::ring);
  builder.edit(lap.rounded).from_format_1 = part_of_laps(&Laps::lap_sum);
  const BlockRef runs = builder.add_counter("runs");
  const kernels::WindowAverage kernel{.input = input,
                                      .runs = runs,
                                      .ring = ring,
                                      .lap_sum = lap.rounded,
                                      .lap_sum_residual = lap.residual,
                                      .output = builder.add_block("output", Role::output, input.shape()),
                                      .length = length,
                                      .rows = input.rows(),
                                      .columns = input.columns()};
  builder.add_task("forward", Stage::forward, tasks::launch(kernel, input));
  builder.add_task("forward", Stage::forward, tasks::count_run(runs));
}

}  // namespace

NodeType window_average() {
  return {.name = "WindowAverage",
          .summary = "The mean of each value over the last steps, or over all steps so far until the window is full.",
          .ports = {{"input", "any shape"}},
          .properties = {{.name = "steps",
                          .type = PropertyType::integer,
                          .help = "the number of steps that it keeps, including the current one",
                          .required = true,
                          .least = 1}},
          .blocks = {{"output", "in the input's shape"}},
          .tasks = forward_task(),
          .build = build_window_average};
}

}  // namespace ganglion::nodes
