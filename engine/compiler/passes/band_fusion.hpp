// Which commands can share a job of bands.
#pragma once

#include <span>

#include "engine/ir/command.hpp"

namespace ganglion {

// Of commands that need only their own slots of each other's results. None but the first may be a convolution.
bool fit_in_one_band(std::span<const Command* const> commands);

// Whether the commands sum whole columns, so that a thread block has all that it needs to go on with its own.
bool owns_whole_columns(std::span<const Command* const> commands);

// Whether a command in such a job of `rows` by `columns` keeps to a thread block's own columns.
bool keeps_to_columns(const Command& command, const Operand& operand, int rows, int columns);

}  // namespace ganglion
