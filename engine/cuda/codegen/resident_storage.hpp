// The variables that stand for the blocks of a resident plan, and the code that moves their values to and from the
// chip.
#pragma once

#include "engine/cuda/codegen/job_source.hpp"

namespace ganglion::cuda {

// The code may use the floats of `shared`, the bytes of `scratch`, and in a step its number `step`.
struct ResidentStorage {
  std::map<BlockId, std::string> names;
  Code declarations;
  Code in_each_step;  // the declarations of those whose addresses change
  Code setup;         // by all threads
  Code loads;         // by the workers, as the stores are
  Code flushes;       // after the last step, while the other thread blocks are still there
  Code stores;        // by one thread block of the group
  Code shard_stores;  // by each
};

// `in_memory` gives the address of a block that has an origin. It is asked only for those that need one.
ResidentStorage write_storage(const resident::Residence& residence, Symbols& symbols,
                              const std::function<std::string(BlockId)>& in_memory);

// A block's room in shared memory, or one of several.
std::string shared_address(const resident::Residence& residence, BlockId block, const std::string& buffer = "");

}  // namespace ganglion::cuda
