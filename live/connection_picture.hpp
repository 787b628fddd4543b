// The block `matrix` of a Synapses node, which sums its weights in a coarse grid.
#pragma once

#include <optional>

#include "engine/runtime/simulation.hpp"

namespace ganglion::live {

struct ConnectionGrid {
  std::int64_t neurons;
  std::int64_t units;
  std::int64_t neurons_of_a_row;  // the last row and the last column may have fewer
  std::int64_t units_of_a_column;
};

// Empty for any other block.
std::optional<ConnectionGrid> connection_grid(const Model& model, const Block& block);

// Whether it lists more connections than each frame could copy, so that only the picture can show them.
bool is_too_large_to_observe(const Block& block);

// A plan would compute the picture of plastic weights in every step, and a window needs it only for each frame.
bool is_pictured_on_the_host(const Model& model, const Block& block);
Array picture_of_plastic_weights(Simulation& simulation, const Block& block);

}  // namespace ganglion::live
