// Passes that choose how large layers keep their values. They add blocks, so they run before a plan is made, and on the
// whole step, so that what is observed has no say in any rounding.
#pragma once

#include "engine/compiler/plan.hpp"

namespace ganglion {

// All of the following, for a plan that is not resident. It leaves an unfused program alone.
void adapt_to_device(Program& program, std::vector<Block>& blocks, const Passes& passes, const Target& target);

// Gives each Convolve its method and its layouts, and lets the layers around it work in the same layout.
void put_channels_last(Program& program, std::vector<Block>& blocks, const Target& target);

// Turns long sums down the columns of a matrix into a BandSum and a sum of its parts.
void sum_in_bands(Program& program, std::vector<Block>& blocks, const Target& target);

// Rounds the factors of large products to bf16, and stores their results so, and what layers compute from those.
void store_in_bf16(Program& program, std::vector<Block>& blocks);

}  // namespace ganglion
