// What recurrent layers have in common.
#pragma once

#include "engine/model/node_builder.hpp"
#include "tasks/layers/linear.hpp"
#include "tasks/recurrent/recurrence.hpp"

namespace ganglion::nodes {

std::vector<Port> recurrent_ports();

// Those, and `length`. A layer that has it calls RecurrentLayer::end_at_lengths.
std::vector<Port> recurrent_ports_with_length();

// `cells`, the layer's own, `stateful` and `initializer`.
std::vector<Property> recurrent_properties(const std::vector<Property>& own);

class RecurrentLayer {
 public:
  // Reads the ports, and makes the state and the recurrent weights, which have `gates` rows. The hidden state of each
  // time step goes to the block `output`.
  RecurrentLayer(NodeBuilder& builder, std::int64_t gates, const std::string& output = "output");

  const Flow& input() const { return input_; }
  tasks::Recurrence& recurrence() { return recurrence_; }

  // The input's shape with another number of features.
  Shape sequence(std::int64_t width) const;

  BlockRef add_sequence(const std::string& name, std::int64_t width);
  BlockRef add_row(const std::string& name, std::int64_t width);
  BlockRef add_state(const std::string& name);

  // A gradient that a cell passes to the time step before.
  BlockRef add_carried_delta(const std::string& name, std::int64_t width);

  Flow add_weights(const std::string& name, const Shape& shape);
  Flow add_bias(const std::string& name, std::int64_t width);

  // Makes recurrence().input from the layer's input, through `input_weights` and this bias.
  tasks::Linear project_input(const std::string& bias_name);

  // After the recurrence's tasks. If `length` is wired, it zeroes the outputs in the padding, and takes the hidden
  // state and any second `state` back to each sequence's own end. The loop itself runs through the padding.
  void end_at_lengths(const BlockRef& state = {}, const BlockRef& state_before = {});

 private:
  NodeBuilder& builder_;
  Flow input_;
  BlockRef lengths_;  // may be empty
  tasks::Recurrence recurrence_{};
};

}  // namespace ganglion::nodes
