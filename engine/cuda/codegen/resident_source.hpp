// CUDA source for a resident plan. It holds no address, no name and no value of a block, so the members of a
// population share it.
#pragma once

#include <string>
#include <vector>

#include "engine/compiler/plan.hpp"

namespace ganglion::cuda {

// The kernel `resident` takes a table with the addresses of `blocks` for each member, and a number of steps.
struct ResidentSource {
  std::string text;
  std::vector<BlockId> blocks;
  int threads;
};

// With `is_crowded` it leaves room for a second member on each multiprocessor, if it can.
ResidentSource write_resident_source(const Plan& plan, const std::vector<Block>& blocks, bool is_crowded);

}  // namespace ganglion::cuda
