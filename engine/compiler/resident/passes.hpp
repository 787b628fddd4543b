// The passes of `make_resident`.
#pragma once

#include "engine/compiler/plan.hpp"

namespace ganglion::resident {

// The blocks whose values at the start of a step matter to it.
BlockSet carried_blocks(const Program& program);

// Takes out the commands that depend on nothing that the rest computes, such as fetching a batch.
Program take_early_commands(Program& program, const BlockSet& carried);

// Takes out the commands that only serve to record values.
Program take_late_commands(Program& program, const BlockSet& carried);

// For each command, whether the blocks depend on it.
std::vector<bool> find_needed(const Program& program, BlockSet live);

// Commands that the `needed` blocks do not depend on run only in a launch's last step. Null means all are needed.
std::vector<Phase> schedule(Program program, int threads, const BlockSet* needed);

// Fills in the placements, the cluster and the room that they take.
void place_blocks(Plan& plan, const std::vector<Block>& blocks, const BlockSet& carried, const BlockSet& wanted,
                  Chip chip);

// Gives room in shared memory to the blocks that are still global, as far as it goes.
void allocate_shared_memory(Plan& plan, const std::vector<Block>& blocks, int bytes);

// Whether the operand is a ring that the command only ever stores to.
bool is_recording(const Command& command, const Operand& operand);

}  // namespace ganglion::resident
