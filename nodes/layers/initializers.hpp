// The property `initializer` of layers, and the first values that it gives their weights.
#pragma once

#include <string>

#include "engine/model/node_builder.hpp"
#include "tasks/layers/activation.hpp"

namespace ganglion::nodes {

Property initializer_property();

struct Fan {
  double in;
  double out;
};

// Empty unless it is one of the property's choices that draws each value by itself.
std::optional<Initializer> named_initializer(const std::string& name, Fan fan);

// For `auto` they get the initializer given, or the one that suits the activation.
void initialize(NodeBuilder& builder, const BlockRef& weights, Fan fan, Initializer automatic);
void initialize(NodeBuilder& builder, const BlockRef& weights, Fan fan, const tasks::Activation& activation);

// A constant of ones, which turns a sum over rows into a product.
BlockRef add_ones(NodeBuilder& builder, const std::string& name, int count);

}  // namespace ganglion::nodes
