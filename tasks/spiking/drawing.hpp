// Connections that follow from a seed. The device counts those of each neuron, the host makes room for them, and the
// device fills that in.
#pragma once

#include "engine/runtime/devices/one_off.hpp"
#include "kernels/spiking/connections.hpp"
#include "tasks/spiking/scalar_code.hpp"
#include "tasks/spiking/wiring.hpp"

namespace ganglion::spiking {

struct Projection {
  std::string what;  // for errors: "it" or "the projection 'E to I'"
  int line = 0;
  kernels::Projection settings{};
  double probability = 0;  // if it is a constant
  std::int64_t count = 0;
  ScalarCode chance;  // if it is not
  ScalarCode values;

  int neurons() const { return settings.end_pre - settings.first_pre; }
  int units() const { return settings.end_post - settings.first_post; }

  struct Values {
    float weight;
    int delay;
  };

  // Both throw a LineError that names the pair if a result is out of range.
  Values values_of(int pre, int post, int repeat, int longest_delay) const;
  double chance_of(int pre, int post) const;
};

// Without drawing them, from a sample where that is needed. It throws for what the sample shows to be wrong.
void estimate_connections(const std::vector<Projection>& projections, Wiring& wiring);

struct ConnectionBlocks {
  BlockRef starts;
  BlockRef targets;
  BlockRef weights;
};

// `wiring` comes with the estimate. It gives `targets` and `weights` their length, which is at least 1.
void draw_connections(const std::vector<Projection>& projections, const ConnectionBlocks& blocks, Wiring& wiring,
                      NodeSetup& setup);

// The same connections in the same order.
ConnectionList draw_on_host(const std::vector<Projection>& projections, Wiring wiring);

}  // namespace ganglion::spiking
