// Narrow layers over a tall batch spend their time moving activations to device memory and back. So a thread block
// takes a tile of rows through all the commands that treat each row by itself, forward and backward, with the weights
// on the chip. Such commands become the body of a Repeat with a `tiling`. What is observed has no say in it.
#pragma once

#include "engine/compiler/plan.hpp"

namespace ganglion {

// For a kernel of its own. A weight's gradient becomes a partial sum for each thread block, and a sum over those, for
// which it adds blocks.
void tile_over_grid(Program& program, std::vector<Block>& blocks, const Passes& passes, const Target& target);

// For a resident step, where the whole batch would not fit in shared memory.
void tile_in_thread_block(Program& program, const std::vector<Block>& blocks, int shared_bytes);

}  // namespace ganglion
