// The kernel of a resident plan. Its source holds no address, no name and no value of a block, so the members of a
// population share it.
#pragma once

#include <vector>

#include "engine/cuda/codegen/job_source.hpp"

namespace ganglion::cuda {

// The kernel `resident` takes a table and a number of steps. For each member, the table has the addresses of `blocks`
// and then that of its scratch memory.
struct ResidentSource {
  Module module;
  std::vector<BlockId> blocks;
  LaunchShape shape;  // for each member
};

// With `is_crowded` it leaves room for a second member on each multiprocessor, if it can.
ResidentSource write_resident_source(const Plan& plan, bool is_crowded);

}  // namespace ganglion::cuda
