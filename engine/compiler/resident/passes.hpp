// The passes that make a resident plan, in their order.
#pragma once

#include <utility>

#include "engine/compiler/plan.hpp"

namespace ganglion::resident {

// Commands on the blocks of a residence.
struct Draft {
  Program program;
  Residence residence;
};

// Gives each Synapses node a route, and leaves its commands only the operands that the other passes must see.
void find_spike_routes(Draft& draft);

// Rewrites broadcasts as element commands with strided operands, which fuse, and which show what each element reads.
void expose_broadcasts(Program& program, const std::vector<Block>& blocks);

// A loop's body for one of `groups` equal slices of its batch. Empty if one slice would need another.
std::optional<Draft> slice_batch(const Repeat& repeat, int groups, const std::vector<Block>& blocks);

// The body of a Repeat with a tiling, for one tile.
Draft slice_tile(const Repeat& repeat, const BlockSet& wanted, const std::vector<Block>& blocks);

// Makes an ordinary loop over its tiles of each such Repeat within a step. False if there is none.
bool loop_over_tiles(Draft& draft, const BlockSet& wanted);

// Makes one element command of two copies that together rotate an array, as a stencil's neighbours come about.
void merge_rotations(Program& program, const std::vector<Block>& blocks);

// Turns reductions and products with a vector into Reduce commands, where that pays.
void find_reductions(Draft& draft);

// The rows of the largest array that thread blocks could share out, or 0 if all are too small.
int longest_shardable_axis(const Draft& draft);

// Shares the arrays out among the thread blocks, and adds the commands by which those exchange values and finish their
// reductions. False if some command cannot run so.
bool partition(Draft& draft);

// Keeps the thread blocks within a step of each other, where their exchanges do not already.
void add_heartbeats(Draft& draft);

// Those whose addresses follow the turns of a loop.
BlockSet moving_blocks(const Draft& draft);

// The blocks whose values at the start of a step matter to it.
BlockSet carried_blocks(const Program& program);

// Those, and the sequences that a time loop fills.
BlockSet needed_blocks(const Draft& draft);

// Those without the rings and counters that only record.
BlockSet state_blocks(const Draft& draft);

// Takes out the commands that depend on nothing that the rest computes, such as fetching a batch.
Program take_early_commands(Draft& draft, const BlockSet& carried);

// Takes out the commands that only serve to record values.
Program take_late_commands(Draft& draft, const BlockSet& carried);

// For each command, whether the blocks depend on it.
std::vector<bool> find_needed(const Program& program, BlockSet live);

// Takes out the element commands that can work on a product's results while those are still in its registers, and
// returns them for each command that stays. None of them touches a `carried` block, which has registers of its own.
// `is_needed` stays in step with the program.
std::vector<Program> take_epilogues(Program& program, std::vector<bool>& is_needed, int threads,
                                    const BlockSet& carried);

// Commands that the `needed` blocks do not depend on run only in a launch's last step. Null means all are needed.
// `carried` is given where one thread block runs it all. Products then take epilogues, and small jobs join.
std::vector<Phase> schedule(Program program, int threads, const BlockSet* needed, const BlockSet* carried = nullptr);

// Moves each job that sends to the front of its phase, so that the others run while its values travel.
void send_early(std::vector<Phase>& phases, const Residence& residence);

// Fills in the placements and the room that they take. False if a mailbox or a double buffer finds none.
bool place_blocks(Plan& plan, const BlockSet& carried, const BlockSet& wanted, int shared_bytes);

// Gives room in shared memory to the blocks that are still global, as far as it goes.
bool allocate_shared_memory(Plan& plan, int bytes);

// After the partition. Returns the shared memory that the routes must have.
int share_spike_routes(Draft& draft);

// Behind the other blocks, where a ring gets room if some is left.
void place_spike_routes(Residence& residence, int letters_bytes, int shared_bytes);

// Whether the operand is a ring that the command only ever stores to.
bool is_recording(const Command& command, const Operand& operand);
bool is_recording(const Command& command);
bool records_spikes(const Command& command);

}  // namespace ganglion::resident
