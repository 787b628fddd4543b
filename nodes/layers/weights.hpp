// Weights that start from a seeded draw and are trained by the network around their layer.
#pragma once

#include <set>
#include <string>

#include "engine/model/node_builder.hpp"
#include "tasks/layers/activation.hpp"
#include "tasks/optimizers/update.hpp"

namespace ganglion::nodes {

// What a Network offers its nodes.
struct Training {
  tasks::Optimizer optimizer;
  std::set<BlockId> borrowed;  // the weights that its layers share with an owner outside it
};

bool is_in_network(NodeBuilder& builder);

Property initializer_property();

struct Fan {
  double in;
  double out;
};

// Around zero.
struct Spread {
  bool normal = false;  // else uniform
  double variance = 0;
};

void draw_weights(NodeBuilder& builder, const BlockRef& weights, const std::string& name, Spread spread);
void start_at(NodeBuilder& builder, const BlockRef& weights, float value);

// Gives the weights their first values, by the node's `initializer`. For `auto` that is what suits the activation,
// or the spread given.
void initialize(NodeBuilder& builder, const BlockRef& weights, const std::string& name, Fan fan, Spread automatic);
void initialize(NodeBuilder& builder, const BlockRef& weights, const std::string& name, Fan fan,
                const tasks::Activation& activation);

// The layer at the end of a node's chain of `share`, or the node itself.
NodeId owner_of(const Graph& graph, NodeId id);

// A weight of `owner`, which is this node unless it shares another's. In a network it gets a delta. Only the owner's
// network updates it.
Flow add_trained_weight(NodeBuilder& builder, NodeId owner, const std::string& name, const Shape& shape);

// A constant of ones, which turns a sum over rows into a product.
BlockRef add_ones(NodeBuilder& builder, const std::string& name, int count);

}  // namespace ganglion::nodes
