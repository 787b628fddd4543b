// Cuts a job into the regions that threads take.
#pragma once

#include <vector>

#include "engine/compiler/plan.hpp"

namespace ganglion::cpu {

// Regions that fit the cache, and that this many threads can share evenly. Where the cuts fall changes no result.
std::vector<Region> divide(const Job& job, int threads, const std::vector<Block>& blocks);

// As high and as wide as any of them.
Region largest_of(const std::vector<Region>& regions);

}  // namespace ganglion::cpu
