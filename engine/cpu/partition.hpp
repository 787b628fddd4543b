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
};

// The size of a command in one slab.
struct SlabShape {
  int rows;
  int columns;

  Region part_in(Region slabs) const {
    return {slabs.first_row * rows, slabs.end_row * rows, slabs.first_column, std::min(slabs.end_column, columns)};
  }
};

// Regions that fit the cache, and that this many threads can share evenly. Where the cuts fall changes no result. With
// a `loop`, each region can run through all of its turns by itself.
Partition divide(const Job& job, const std::vector<Stage>& stages, int threads, const std::vector<Block>& blocks,
                 const Repeat* loop = nullptr);

}  // namespace ganglion::cpu
