// What an optimiser consists of. Each has a file in this folder, its kernels in kernels/optimizers/, a declaration
// here and an entry in the table in optimizer.cpp. The Network's properties, help and warnings follow from that table.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "engine/ir/commands.hpp"
#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

// Optimisers share one property of the Network for each name, and each has its own default.
struct Hyperparameter {
  enum class Range { not_negative, positive, fraction };

  std::string name;
  Range range;
  std::string fallback;
  std::string help;
  std::string why_unused = "with this optimizer";  // ends the warning where it is given to another
};

// What an optimiser is built from.
struct OptimizerSetup {
  NodeBuilder& network;
  std::map<std::string, double> settings;  // its hyperparameters
  BlockRef rate;                           // of this update
  BlockRef updates;                        // so far, with this one
  std::string suffix;  // for the names of its blocks, since it is built once for each of the network's rates
};

// One weight while its update is recorded.
struct WeightUpdate {
  Commands& commands;
  BlockRef weight;
  BlockRef gradient;
  const std::map<std::string, BlockRef>& blocks;  // the rule's state and scratch

  template <class Kernel>
  void launch(const Kernel& kernel) const {
    commands.launch(kernel, weight);
  }
};

struct UpdateRule {
  // For each weight it gets blocks of that shape, named like `weights_mean`. Checkpoints hold the state.
  std::vector<std::string> state;
  std::vector<std::string> scratch;
  std::function<void(const WeightUpdate&)> record;
  bool is_plain_descent = false;  // it only subtracts the rate times the gradient
};

struct OptimizerType {
  std::string name;
  std::string default_rate;
  std::vector<Hyperparameter> hyperparameters;
  UpdateRule (*build)(const OptimizerSetup&);
};

OptimizerType sgd();
OptimizerType rmsprop();
OptimizerType adadelta();
OptimizerType adam();
OptimizerType adamw();

// For the optimisers that end in descent along a direction, with a `velocity` in their state if they have momentum.
Hyperparameter momentum_hyperparameter();
void descend(const WeightUpdate& update, const BlockRef& rate, const BlockRef& direction, float momentum = 0);

// For those that divide by the root of a moving average of squares.
Hyperparameter smoothing_hyperparameter(const char* fallback);
Hyperparameter epsilon_hyperparameter(const char* fallback);

inline float one_minus(double beta) { return static_cast<float>(1 - beta); }

}  // namespace ganglion::nodes
