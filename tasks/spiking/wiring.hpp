// What the kernels must know of a node's connections, and the settings that follow from it.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/core/spikes.hpp"

namespace ganglion::spiking {

struct Wiring {
  int batch = 1;
  int neurons = 0;
  int units = 0;
  std::int64_t connections = 0;
  int first_neuron = 0;  // that has any
  int end_neuron = 0;
  int shortest_delay = 1;
  int longest_delay = 1;
  float largest_weight = 0;
  std::int64_t largest_in_degree = 1;  // or a bound on it

  // Of any node with these sizes.
  int longest_possible_delay() const;

  kernels::Ring ring(int slots) const;

  // The largest value of a spike at which no sum can overflow.
  float largest_spike() const;

  // For the spikes in `words` words of bits, of which each leads to about `length` connections.
  static kernels::Sharing sharing(std::int64_t words, std::int64_t length);

  // Whether most units get nothing in a usual step.
  bool reaches_few_units() const;

  // The columns of such a launch, which tell the cost model how much work a usual step is.
  int columns_for(kernels::Sharing sharing, int cost = 1) const;
};

struct ConnectionList {
  std::vector<int> pre;
  std::vector<int> post;
  std::vector<int> delay;
  std::vector<float> weights;

  // Fills in all but the sizes.
  void describe(Wiring& wiring) const;
};

// The connections in the order of `major`, which is below `count`. Those of value i lie from starts[i] to starts[i +
// 1], in the order of `minor`.
struct ConnectionIndex {
  std::vector<int> starts;
  std::vector<int> ids;

  ConnectionIndex(const std::vector<int>& major, int count, const std::vector<int>& minor);
};

}  // namespace ganglion::spiking
