#include <algorithm>

#include "engine/model/node_builder.hpp"
#include "kernels/math/join.hpp"
#include "kernels/signals/delay.hpp"
#include "nodes/data/arrays.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

bool cuts_gradient(const Properties& properties) {
  return !properties.has("gradient") || !properties.boolean("gradient");
}

bool passes_gradient(const NodeBuilder& builder) {
  return builder.is_in_network() && !cuts_gradient(builder.properties());
}

void add_values(Commands& commands, const TensorView& from, const TensorView& to) {
  commands.launch(kernels::Accumulate{commands.view(from.reshaped(to.shape())), commands.view(to)}, to.shape());
}

// The deltas of the output wait in a queue until the backward pass comes to the run whose input it was.
void add_delay_gradient(NodeBuilder& builder, const BlockRef& output) {
  const Flow input = builder.differentiable_input(0);
  const Flow start = builder.differentiable_input(1);
  const BlockRef delta = builder.own_block("output_delta");
  const Shape shape = builder.own_block("past").shape();
  const BlockRef block = builder.add_block("past_delta", Role::delta, shape);
  builder.training().summed.push_back(block.id());
  const TensorView queue = block;
  const int waiting = block.length(0) - 1;
  const BlockRef spare = waiting > 0 ? builder.add_block("moved_delta", Role::scratch, shape) : BlockRef{};
  builder.add_task("backward", Stage::latch_backward, [=](Commands& commands) {
    if (input.delta) add_values(commands, queue.at(0, 0), input.delta);
  });
  builder.add_task("backward", Stage::backward, [=](Commands& commands) {
    if (waiting > 0) {
      commands.copy(block, spare);
      commands.copy(TensorView(spare).sliced(0, 1, waiting), queue.sliced(0, 0, waiting));
    }
    commands.copy(delta.reshaped(output.shape()), queue.at(0, waiting));
  });
  if (!start.value) return;
  builder.add_task("backward", Stage::enter_backward, [=](Commands& commands) {
    if (start.delta) add_values(commands, queue, start.delta);
    commands.clear(block);
  });
}

void warn_of_cut_gradient(NodeBuilder& builder) {
  const NodeId unit = builder.node().unit;
  const bool is_in_loop = builder.model().control[unit].unrolling.has_value();
  const auto has_delta = [&](int port) { return builder.training().deltas.contains(builder.input(port).id()); };
  if (!builder.training().learns || !(has_delta(0) || has_delta(1))) return;
  if (passes_gradient(builder) && !builder.learns_through_time() && !builder.input(1))
    builder.warn_property("gradient", "its network's 'window' is 1, so no gradient goes back through time");
  if (!builder.properties().has("gradient") && builder.learns_through_time() &&
      (is_in_loop || builder.model().leads_to_objective[builder.id()])) {
    builder.warn_property("gradient",
                          "no gradient goes back through it; say 'gradient: true' to learn through time, "
                          "or 'gradient: false' if that is meant");
  }
}

void add_start(NodeBuilder& builder, const BlockRef& ring) {
  const NodeType* around = builder.graph().nodes[builder.node().unit].type;
  if (around == nullptr || !around->traits.iterates)
    builder.refuse_input(1, "'start' is for a Delay that stands in a Loop");
  if (!builder.comes_from_outside_unit(1)) builder.refuse_input(1, "'start' must come from outside the Loop");
  if (ring.length(0) > 1) builder.refuse_property("steps", "with a 'start', 'steps' must be 1");
  builder.warn_unused({"initial"}, "with a 'start'");
  builder.add_task("give", Stage::enter, [start = builder.gradientless_input(1), ring](Commands& commands) {
    commands.copy(start, ring, start.rows(), start.columns());
  });
}

void build_delay(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const int steps = properties.integer("steps");
  Shape shape = properties.has("shape") ? properties.sizes("shape") : builder.input(0).shape();
  const BlockRef output = builder.add_flow("output", Role::output, shape, passes_gradient(builder)).value;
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
  if (const BlockRef start = builder.input(1); start && without_ones(start.shape()) != without_ones(output.shape())) {
    builder.refuse_input(1, fmt::format("'start' has the shape {}, and the output {}", shape_text(start.shape()),
                                        shape_text(output.shape())));
  }
  if (builder.input(1)) add_start(builder, ring);
  if (passes_gradient(builder)) add_delay_gradient(builder, output);
  warn_of_cut_gradient(builder);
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
          "holds only part of the cycle.",
      .ports = {{"input", "any shape"}, {"start", "in a Loop, the output in the first iteration of each step", true}},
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
            .fallback = "0"},
           {.name = "gradient",
            .type = boolean,
            .help = "whether the gradient goes back through it, as far as the network's window or its Loop reaches; by "
                    "default it does not",
            .binds_weights = false}},
      .blocks = {{"output", "the earlier input"}},
      .tasks = {{"give", "sets the output"},
                {"take",
                 "stores the input, after the other nodes of its Network, If, Loop or project have run forward"},
                {"backward", "with gradient, passes the output's delta to the input of the earlier run"}},
      .build = build_delay,
      .runs_ahead = [](const Properties& properties) { return properties.has("shape"); },
      .finish = finish,
      .traits = {.independent_rows = true, .stops_gradient = cuts_gradient, .repeats_a_row = always}};
}

}  // namespace ganglion::nodes
