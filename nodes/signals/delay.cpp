#include <algorithm>

#include "engine/model/node_builder.hpp"
#include "kernels/signals/delay.hpp"
#include "nodes/data/arrays.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

void build_delay(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const int steps = properties.integer("steps");
  Shape shape = properties.has("shape") ? properties.sizes("shape") : builder.input(0).shape();
  const BlockRef output = builder.add_block("output", Role::output, shape);
  shape.insert(shape.begin(), steps);
  const BlockRef ring = builder.add_block("past", Role::state, shape);
  const Array& initial = properties.values("initial");
  const bool is_whole = element_count(initial.shape) == output.size() && initial.shape.size() == 1;
  const auto first = std::ranges::find_if(initial.shape, [](std::int64_t size) { return size != 1; });
  if (!is_whole && (initial.shape.end() - first > output.rank() ||
                    !std::equal(first, initial.shape.end(), output.shape().end() - (initial.shape.end() - first)))) {
    builder.refuse_property("initial", fmt::format("'initial' has the shape {}, which is not the end of {}",
                                                   shape_text(initial.shape), shape_text(output.shape())));
  }
  builder.edit(ring).initial = [shape, initial] { return std::make_shared<Array>(repeated(initial, shape)); };
  builder.built().gradient.stops = true;
  if (steps == 1) {
    return builder.add_task("give", Stage::forward,
                            [=](Commands& commands) { commands.copy(ring, output, output.rows(), output.columns()); });
  }
  const BlockRef slot = builder.add_block("slot", Role::scratch, {1}, ElementType::i64);
  builder.add_task("give", Stage::forward,
                   tasks::launch(kernels::CountWindow{builder.add_counter("position"), slot,
                                                      builder.add_block("wraps", Role::scratch, {1}), steps},
                                 1, 1));
  builder.add_task("give", Stage::forward,
                   tasks::launch(kernels::TakeFromRing{ring, slot, output, output.rows(), output.columns()}, output));
}

void finish(NodeBuilder& builder) {
  const BlockRef input = builder.gradientless_input(0);
  const BlockRef output = builder.own_block("output");
  const BlockRef ring = builder.own_block("past");
  const auto without_ones = [](Shape shape) {
    std::erase(shape, 1);
    return shape;
  };
  if (without_ones(input.shape()) != without_ones(output.shape())) {
    builder.refuse_property("shape", fmt::format("'shape' is {}, but the input has the shape {}",
                                                 shape_text(output.shape()), shape_text(input.shape())));
  }
  if (output.holds_images() && input.rank() == output.rank() && !input.holds_images())
    builder.refuse_property(
        "shape",
        "a 'shape' of four axes stands for images, and the input is none; put a Reshape to three axes before it");
  if (ring.length(0) == 1) {
    return builder.add_task("take", Stage::latch,
                            [=](Commands& commands) { commands.copy(input, ring, output.rows(), output.columns()); });
  }
  builder.add_task(
      "take", Stage::latch,
      tasks::launch(kernels::Keep{input, builder.own_block("slot"), ring, output.rows(), output.columns()}, output));
}

}  // namespace

NodeType delay() {
  using enum PropertyType;
  return {
      .name = "Delay",
      .summary =
          "Outputs the input of an earlier run. Every cycle needs one, placed outside any Network, If or Loop that "
          "holds only part of the cycle. It passes "
          "no gradient.",
      .ports = {{"input", "any shape"}},
      .properties =
          {{.name = "shape",
            .type = sizes,
            .help = "the shape of the input, with the batch first; required in a cycle",
            .least = 1,
            .binds_weights = false},
           {.name = "steps",
            .type = integer,
            .help = "the number of runs by which the output lags behind the input",
            .fallback = "1",
            .least = 1},
           {.name = "initial",
            .type = values,
            .help = "the output until the first input comes through, repeated along the first axes to fill the shape",
            .fallback = "0"}},
      .blocks = {{"output", "the earlier input"}},
      .tasks = {{"give", "sets the output"},
                {"take",
                 "stores the input, after the other nodes of its Network, If, Loop or project have run forward"}},
      .build = build_delay,
      .runs_ahead = [](const Properties& properties) { return properties.has("shape"); },
      .finish = finish,
      .traits = {.independent_rows = true, .repeats_a_row = always}};
}

}  // namespace ganglion::nodes
