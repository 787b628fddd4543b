// The built-in nodes that NIR has a counterpart of.
#pragma once

#include <set>

#include "engine/runtime/simulation.hpp"
#include "exchange/to_nir/graph_builder.hpp"

namespace ganglion::exchange::to_nir {

// The output of one node while it is exported.
struct Layer {
  GraphBuilder& builder;
  Simulation& simulation;
  const Node& node;
  std::string name;
  Shape output;               // of one time step of one sample
  std::vector<Shape> inputs;  // the same; empty for a port without a wire
  bool is_signal;             // its images are signals of one dimension that a Reshape gave the height 1
  std::function<Sum(std::size_t port)> input;
  std::set<std::string>& warnings;

  Feed feed() const {
    return [input = input] { return input(0); };
  }
  Pattern values(const std::string& block) const;  // of the layer that owns them, if they are shared
};

struct LayerType {
  Sum (*write)(const Layer&);
  bool remembers = false;  // from one step to the next
};

// Null if NIR has no counterpart.
const LayerType* layer_type(const std::string& name);

}  // namespace ganglion::exchange::to_nir
