#pragma once

#include <unordered_set>

#include "engine/compiler/plan.hpp"

namespace ganglion {

using BlockSet = std::unordered_set<BlockId>;

void store_first(Program& program);

// The blocks whose values from the last step matter to this one.
BlockSet read_before_written(const Program& program);

// The same without those that a branch makes anew for its own use.
BlockSet exposed_reads(std::span<const Command> program);

void drop_unread(Program& program, BlockSet live);

// For a product this depends on its shape alone. So does the order of its sums, whatever is fused around it.
JobKind job_kind_of(const Command& command);

// Whether the generated tiles of a GPU multiply it, so that a fused plan needs no library for it.
bool suits_own_tiles(const Command& product);

// Whether a fused plan for a GPU turns the command into an element kernel.
bool is_small_batched_product(const Command& command);

// Does that to the small ones, or to `all` batched products and those in bodies too.
void expand_batched_products(Program& program, const std::vector<Block>& blocks, bool all);

// Which large products other commands may join.
enum class LargeProducts { take_epilogues, fuse_like_small_ones };

// No command that touches a `late` block joins the first phase.
std::vector<Phase> fuse(Program program, LargeProducts large, const BlockSet& late);

std::optional<Cluster> find_cluster(const Command& command, int largest);

// For a product on tensor cores that is too large for a cluster for each row.
std::optional<RowGroups> find_row_groups(const Command& command, const resident::Chip& chip);

Lifetimes find_lifetimes(const Plan& plan, const std::vector<Block>& blocks, const BlockSet& kept);

void mark_unstored(std::vector<Phase>& phases, BlockSet wanted_later);

std::optional<Overlap> find_overlap(const std::vector<Phase>& phases, const std::vector<Block>& blocks,
                                    const BlockSet& carried);

}  // namespace ganglion
