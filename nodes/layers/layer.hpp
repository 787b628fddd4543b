// What layers have in common: an activation at their end, and the names of their tasks.
#pragma once

#include <vector>

#include "engine/model/node_builder.hpp"
#include "tasks/layers/activation.hpp"

namespace ganglion::nodes {

// Appends `activation` and `slope`.
std::vector<Property> with_activation(std::vector<Property> properties);
tasks::Activation read_activation(NodeBuilder& builder);

// A layer's own result, and its output after the activation. They are one block if the activation is the identity.
struct LayerOutput {
  tasks::Activation activation;
  Flow sum;
  Flow output;

  // After the layer's own.
  void add_tasks(NodeBuilder& builder) const;
};

LayerOutput add_layer_output(NodeBuilder& builder, const Shape& shape, bool with_delta);

std::vector<Described> forward_task();
std::vector<Described> passing_tasks();
std::vector<Described> learning_tasks();

}  // namespace ganglion::nodes
