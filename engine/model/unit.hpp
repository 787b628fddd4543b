// How a unit runs its nodes, and how it trains them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/flow.hpp"

namespace ganglion {

class NodeBuilder;

// What is kept of several runs, so that a backward pass can go through them later.
struct Tape {
  BlockRef filled;  // runs so far
  BlockRef slot;
  std::map<BlockId, BlockId> pasts;  // for each block that the backward pass reads, one with a slot for each run
};

// Of a loop on a gradient's path. Its nodes learn with the network around it.
struct Unrolling {
  std::vector<BlockId> cleared;  // its nodes' deltas, after the backward pass of each iteration
  Tape tape;
  BlockRef is_last;
};

struct ControlFlow {
  BlockRef when;   // empty if it always runs
  int period = 1;  // the steps between its runs, where a regular signal decides them
  int iterations = 1;
  std::optional<Unrolling> unrolling;
};

// Signals that must all be as wanted, and where the result goes.
struct Conditions {
  struct Wanted {
    BlockRef signal;
    bool raised;
  };

  std::vector<Wanted> all;
  BlockRef met;
  BlockRef unmet;
};

// What a network does with the gradients of its layers' weights. Each call is made while `layer` is built.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // Gives the layer the state and the task `update` for its weight of this name.
  virtual void add_update(NodeBuilder& layer, const Flow& weight, const std::string& name) = 0;

  // For a weight that the layer shares with an owner outside the network, and so does not update.
  virtual void note_borrowed(NodeBuilder& layer, const BlockRef& weight, const std::string& name) = 0;

  // The rate, if an update only subtracts it times the gradient, so that a layer may skip the weights whose gradient
  // is 0. Otherwise it is empty.
  virtual BlockRef plain_descent_rate() const = 0;
};

struct Training {
  std::shared_ptr<Optimizer> optimizer;  // null unless the unit is a network
  bool learns = false;
  int window = 1;
  std::int64_t period = 1;                      // that of the control flow around it
  std::map<BlockId, BlockId> deltas;            // of the blocks that its nodes use
  std::vector<BlockId> cleared;                 // before each step's backward pass
  std::vector<BlockId> summed;                  // cleared only once for each update
  std::optional<std::int64_t> rate_ends_after;  // this many updates, from which on its schedule gives a rate of 0
  Conditions to_learn;                          // known before the unit runs; if they fail, it only runs forward
  Conditions to_update;                         // computed inside it
  std::optional<Tape> gate;                     // of a network that does not update at every step

  bool carries_gradients() const { return optimizer != nullptr; }
};

}  // namespace ganglion
