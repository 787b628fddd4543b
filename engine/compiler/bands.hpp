// The shapes of jobs in which a worker takes a band of rows through every command. They follow from the sizes alone,
// since they decide the order of sums. See kernels/core/bands.cuh.
#pragma once

#include "engine/compiler/plan.hpp"

namespace ganglion {

// The threads of a GPU that share a row. Each takes four columns of a tile.
int lanes_across(int columns);

// The rows of a band. One that `may_convolve` is also the tile of a product.
int band_for(int rows, int columns, bool may_convolve, const Target& target);

// Whether a GPU keeps each row of this row kernel in the registers of one warp.
bool holds_rows_in_registers(const Command& command);

// Whether its job on a GPU is a band job, or one that it has to itself.
bool needs_bands(const Command& command);

// The part of a weight's gradient that a GPU's thread block takes. See kernels/core/convolution.cuh.
struct WeightsTiling {
  int slabs;
  int across;
  int tiles;  // for each band

  static WeightsTiling of(const Convolution& shape);
};

// The taps of a depthwise convolution whose gradients a GPU's thread sums together.
int depthwise_taps_together(const kernels::Window& window);

// The pixels of the maps for which a worker sums that gradient.
int band_for_weights(const Convolution& shape, const Target& target);

}  // namespace ganglion
