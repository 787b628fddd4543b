// Finds the commands that treat each row of a batch by itself, so that a tile of rows can go through all of them.
#pragma once

#include <functional>

#include "engine/compiler/plan.hpp"

namespace ganglion {

constexpr int widest_tiled_layer = 128;  // beyond it, the weights and their gradients fill the shared memory

// How an operand lies along the rows: as a row of its block for each, the same for all, or otherwise.
enum class RowUse { own_row, shared, other };

// For each operand of a launch or a product over `rows` rows. A product that sums over them shares its result.
std::vector<RowUse> row_uses_of(const Command& command, int rows, const std::vector<Block>& blocks);

bool sums_over_rows(const Command& command, int rows);

// Appends what takes the place of the group. Returns false if the group is to stay as it is.
using GroupRewriter = std::function<bool(const Program& group, int rows, Program& program)>;

// Offers each such group that has two products or more, also in bodies.
void rewrite_row_groups(Program& program, const std::vector<Block>& blocks, int least_rows,
                        const GroupRewriter& rewrite);

}  // namespace ganglion
