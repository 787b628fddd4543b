// A slab is one of the equal parts into which the rows of some commands fall, such that no part needs another. Usually
// it is a sample of the batch: one row of a vector, or all the rows of that sample's matrix. The CPU takes a few slabs
// through all commands of a job while they are in its cache, whatever the shapes of those commands.
#pragma once

#include <span>

#include "engine/ir/command.hpp"

namespace ganglion {

// Those of a batch of products count through all of its results.
int all_rows_of(const Command& command);

// Its rows, or the matrices of its batch.
int most_slabs_of(const Command& command);

// The most slabs, if nothing else ties the two commands than these operands of one block.
int slabs_between(const Command& first, const Operand& earlier, const Command& second, const Operand& later);

// The most slabs of these launches and products. With a `loop`, they are its body, and stay apart through all turns.
int slabs_of(std::span<const Command> commands, const Repeat* loop = nullptr);

// Whether slab i of the command touches only the i-th of as many equal parts of the operand's block.
bool stays_in_slabs(const Command& command, const Operand& operand, std::int64_t block_size, int slabs);

// Whether it is a time loop that each thread of the CPU should take some slabs through, without waiting for the others.
bool keeps_rows_apart(const Command& command);

}  // namespace ganglion
