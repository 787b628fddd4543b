#include "nodes/layers/time_steps.hpp"

#include "nodes/signals/signal_inputs.hpp"

namespace ganglion::nodes {

tasks::TimeSteps add_time_steps(NodeBuilder& builder, int reset_port, int slots, const std::string& complaint) {
  const Shape column{builder.input(0).length(0), 1};
  tasks::TimeSteps time{.reset = signal_input(builder, reset_port, builder.input(0).length(0)),
                        .steps = builder.add_block("steps", Role::state, column, ElementType::i64),
                        .slot = builder.add_block("slot", Role::scratch, column),
                        .filled = builder.add_block("filled", Role::scratch, column),
                        .slots = slots};
  if (complaint.empty()) return time;
  time.overflow = builder.add_block("overflow", Role::state, column, ElementType::i64);
  builder.built().io.assertion = Assertion{time.overflow, complaint};
  return time;
}

Flow vectors_or_sequences(NodeBuilder& builder) {
  const BlockRef given = builder.input(0);
  if (given.rank() != 2 && given.rank() != 3) {
    builder.refuse_input(
        0, fmt::format("it needs vectors or sequences, and the input has the shape {}; a Reshape can give it either",
                       shape_text(given.shape())));
  }
  return builder.differentiable_input(0);
}

}  // namespace ganglion::nodes
