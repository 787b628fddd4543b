#include "nodes/recurrent/recurrent.hpp"

#include <cmath>

#include "nodes/layers/initializers.hpp"
#include "nodes/layers/lengths.hpp"
#include "nodes/layers/time_steps.hpp"
#include "nodes/signals/signal_inputs.hpp"
#include "tasks/math/lengths.hpp"

namespace ganglion::nodes {
std::vector<Port> recurrent_ports() {
  return {{"input", "a sequence, which is processed whole in one step, or a vector, which is one time step"},
          {"reset", "clears the state before the step; one value, or one for each row", true, PortKind::signal}};
}

std::vector<Port> recurrent_ports_with_length() {
  std::vector<Port> ports = recurrent_ports();
  ports.push_back(length_port_of_sequences());
  ports.back().help += ", where the output is 0 and the state stays as it is";
  return ports;
}

std::vector<Property> recurrent_properties(const std::vector<Property>& own) {
  std::vector<Property> all{
      {.name = "cells", .type = PropertyType::integer, .help = "the size of the state", .required = true, .least = 1}};
  all.insert(all.end(), own.begin(), own.end());
  all.push_back({.name = "stateful",
                 .type = PropertyType::boolean,
                 .help = "whether a sequence starts from the state in which the previous one ended; with vectors the "
                         "state always carries over",
                 .fallback = "false",
                 .binds_weights = false});
  all.push_back(initializer_property());
  all.back().help =
      "how the weights start; auto is glorot_uniform for the input and output weights, and uniform within 1 / "
      "sqrt(cells) for the recurrent ones";
  return all;
}

RecurrentLayer::RecurrentLayer(NodeBuilder& builder, std::int64_t gates, const std::string& output)
    : builder_(builder) {
  input_ = vectors_or_sequences(builder);
  constexpr int length_port = 2;
  if (builder.input_count() > length_port) lengths_ = lengths_of_sequences(builder, length_port);
  if (lengths_ && builder.properties().boolean("stateful") && builder.learns_through_time()) {
    builder.refuse_input(length_port,
                         "with 'length', a 'stateful' layer cannot pass gradients from one sequence to the one before, "
                         "as its network's 'window' or a Loop asks; set 'window' to 1, or 'stateful' to false");
  }
  if (lengths_) input_ = add_counted(builder, "counted_input", input_, lengths_, Filler::zeros);
  const BlockRef given = input_.value;
  tasks::Recurrence& r = recurrence_;
  r.cells = builder.properties().integer("cells");
  r.weights = builder.add_trained_weight("recurrent_weights", {gates, r.cells});
  initialize(builder, r.weights.value, {static_cast<double>(r.cells), static_cast<double>(gates)},
             Initializer::uniform(std::sqrt(1.0 / r.cells)));
  r.batch = given.length(0);
  r.steps = given.rank() == 3 ? given.length(1) : 1;
  r.gates = static_cast<int>(gates);
  r.stateful = given.rank() == 2 || builder.properties().boolean("stateful");
  const bool in_real_time = builder.properties().has("learning") && builder.properties().integer("learning") != 0;
  if (given.rank() == 2 && builder.training().learns && !builder.learns_through_time() && !in_real_time) {
    builder.warn_property(
        "cells",
        "it takes one time step a step and its network's 'window' is 1, so no gradient goes back through time");
  }
  r.reset = signal_input(builder, 1, r.batch);
  r.ones = add_ones(builder, "ones", r.batch * r.steps);
  r.hidden = {add_state("hidden"), add_row("hidden_delta", r.cells)};
  r.product = {add_row("product", gates), add_carried_delta("product_delta", gates)};
  r.input = builder.add_scratch_flow("projected", sequence(gates));
  r.output = builder.add_flow(lengths_ ? "all_outputs" : output, lengths_ ? Role::scratch : Role::output,
                              sequence(r.cells), builder.is_in_network());
  r.hidden_before = add_sequence("hidden_before", r.cells);
  r.product_deltas = add_sequence("product_deltas", gates);
}

Shape RecurrentLayer::sequence(std::int64_t width) const {
  Shape shape = input_.value.shape();
  shape.back() = width;
  return shape;
}

BlockRef RecurrentLayer::add_sequence(const std::string& name, std::int64_t width) {
  return builder_.add_block(name, Role::scratch, sequence(width));
}

BlockRef RecurrentLayer::add_row(const std::string& name, std::int64_t width) {
  return builder_.add_block(name, Role::scratch, {recurrence_.batch, width});
}

BlockRef RecurrentLayer::add_state(const std::string& name) {
  return builder_.add_block(name, recurrence_.stateful ? Role::state : Role::output,
                            {recurrence_.batch, recurrence_.cells});
}

BlockRef RecurrentLayer::add_carried_delta(const std::string& name, std::int64_t width) {
  BlockRef delta = builder_.add_block(name, Role::delta, {recurrence_.batch, width});
  if (recurrence_.stateful) builder_.training().summed.push_back(delta.id());
  return delta;
}

Flow RecurrentLayer::add_weights(const std::string& name, const Shape& shape) {
  Flow weights = builder_.add_trained_weight(name, shape);
  const Fan fan{static_cast<double>(shape[1]), static_cast<double>(shape[0])};
  initialize(builder_, weights.value, fan, tasks::Activation{});
  return weights;
}

Flow RecurrentLayer::add_bias(const std::string& name, std::int64_t width) {
  return builder_.add_trained_weight(name, {width});
}

tasks::Linear RecurrentLayer::project_input(const std::string& bias_name) {
  return {.input = input_,
          .weights = add_weights("input_weights", {recurrence_.gates, input_.value.columns()}),
          .bias = add_bias(bias_name, recurrence_.gates),
          .output = recurrence_.input,
          .ones = recurrence_.ones};
}

void RecurrentLayer::end_at_lengths(const BlockRef& state, const BlockRef& state_before) {
  if (!lengths_) return;
  const tasks::Recurrence& r = recurrence_;
  const Flow output = builder_.add_flow("output", Role::output, sequence(r.cells), builder_.is_in_network());
  builder_.add_passes(tasks::CountedSteps{r.output, lengths_, output, r.steps});
  builder_.add_task("forward", Stage::forward, tasks::RewindState{r.hidden_before, lengths_, r.hidden.value});
  if (state) builder_.add_task("forward", Stage::forward, tasks::RewindState{state_before, lengths_, state});
}

}  // namespace ganglion::nodes
