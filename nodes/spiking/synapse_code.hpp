// Reads a Synapses node's traces, and its code for each kind of event.
#pragma once

#include <set>

#include "engine/model/node_builder.hpp"
#include "tasks/spiking/scalar_code.hpp"

namespace ganglion::spiking {

bool is_plastic(const Properties& properties);

struct EventCode {
  ScalarCode learning;
  ScalarCode fixed;  // which leaves the weight alone
};

struct SynapseCode {
  std::vector<float> rests;                       // of the traces
  std::map<std::string, EventCode> events;        // "pre", and "post" and "reward" if they have code
  std::set<std::string> used;                     // constants
  std::set<std::string> live;                     // those that set only the programs' numbers
  std::optional<std::pair<float, float>> bounds;  // of the weights, if there are constants w_min and w_max

  // Throws a LineError.
  explicit SynapseCode(const NodeBuilder& builder);
};

}  // namespace ganglion::spiking
