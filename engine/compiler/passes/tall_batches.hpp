// Narrow layers over a tall batch spend their time moving activations to device memory and back. So the commands that
// treat each row by itself are gathered into one kernel, in which a thread block takes a tile of rows through all of
// them, forward and backward, with the weights on the chip. A weight's gradient becomes a partial sum for each thread
// block, and a sum over those.
#pragma once

#include "engine/compiler/plan.hpp"

namespace ganglion {

// Such commands become the body of a Repeat with a `tiling`. It adds the blocks for the partial sums. What is observed
// has no say in it.
void tile_tall_batches(Program& program, std::vector<Block>& blocks, const Passes& passes, const Target& target);

// How the operand lies along `axis` of its layout: as a row of its block for each index, the same for all, or
// otherwise.
enum class RowUse { own_row, shared, other };

RowUse row_use_of(const StridedLayout& layout, int axis, const Block& block);

// For each operand of a launch or a product over `rows` rows. A product that sums over them shares its result.
std::vector<RowUse> row_uses_of(const Command& command, int rows, const std::vector<Block>& blocks);

}  // namespace ganglion
