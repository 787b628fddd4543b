// The kernel of a resident plan. Its source holds no address, no name and no value of a block, so the members of a
// population share it.
#pragma once

#include <vector>

#include "engine/cuda/codegen/job_source.hpp"

namespace ganglion::cuda {

// The kernel `resident` takes a table with the addresses of `blocks` for each member, and a number of steps.
struct ResidentSource {
  Module module;
  std::vector<BlockId> blocks;
  LaunchShape shape;  // for each member
};

// With `is_crowded` it leaves room for a second member on each multiprocessor, if it can.
ResidentSource write_resident_source(const Plan& plan, const std::vector<Block>& blocks, bool is_crowded);

}  // namespace ganglion::cuda
