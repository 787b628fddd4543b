#pragma once

#include "engine/plan.hpp"

namespace ganglion {

void store_first(Program& program);

// The blocks whose values from the last step matter to this one.
std::vector<bool> read_before_written(const Program& program, std::size_t block_count);

void drop_unread(Program& program, std::vector<bool> live);

// For a product this depends on its shape alone. So does the order of its sums, whatever is fused around it.
Layout layout_of(const Command& command);

std::vector<Phase> fuse(Program program, std::size_t block_count);

std::optional<Cluster> find_cluster(const Command& command, int largest);

void mark_unstored(std::vector<Phase>& phases, const std::vector<bool>& kept);

std::optional<Overlap> find_overlap(const std::vector<Phase>& phases, const std::vector<Block>& blocks,
                                    const std::vector<bool>& carried);

}  // namespace ganglion
