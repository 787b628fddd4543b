// Cuts a job into the regions that threads take.
#pragma once

#include <algorithm>
#include <vector>

#include "engine/cpu/jit/loop_nest.hpp"

namespace ganglion::cpu {

// Whether its regions are whole slabs. Otherwise all its commands have one shape, and a region may have part of a row.
bool runs_by_slabs(const Job& job);

struct Partition {
  int slabs;                    // see engine/compiler/slabs.hpp; unless a job runs by slabs, each row is one
  std::vector<Region> regions;  // whose rows count slabs

  // The part of a command of this size.
  Region rows_of(Region region, int rows, int columns) const {
    const int each = rows / slabs;
    return {region.first_row * each, region.end_row * each, region.first_column, std::min(region.end_column, columns)};
  }
};

// Regions that fit the cache, and that this many threads can share evenly. Where the cuts fall changes no result. With
// a `loop`, each region can run through all of its turns by itself.
Partition divide(const Job& job, const std::vector<Stage>& stages, int threads, const std::vector<Block>& blocks,
                 const Repeat* loop = nullptr);

}  // namespace ganglion::cpu
