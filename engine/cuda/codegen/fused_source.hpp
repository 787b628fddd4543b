// Turns a fused plan into calls and kernels: a kernel for each phase, whose thread blocks are shared out among its
// jobs. The source holds no address and no name from the project, so equal graphs share their compiled code.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "engine/cuda/codegen/job_source.hpp"

namespace ganglion::cuda {

// A block as this step sees it, or as the next one does, which differs only if the block is doubled.
struct BlockVersion {
  BlockId block;
  bool next_step;

  bool operator==(const BlockVersion&) const = default;
};

struct KernelCall {
  std::string kernel;
  LaunchShape shape;
  std::vector<BlockVersion> parameters;

  // What the launch must ask for. Zero if the kernel declares its shared memory itself.
  int dynamic_shared_bytes() const;
};

// For a library, or in an unfused plan for a precompiled kernel.
struct CommandCall {
  const Job* job;
  bool next_step;
};

// The calls of its body are independent.
struct SideBySide {};

struct Call;
using Calls = std::vector<Call>;

struct Call {
  std::variant<KernelCall, CommandCall, Repeat, Branch, SideBySide> what;
  Calls body;
};

// Several steps run as `opening`, `inner` for all but the last, and `closing`. Without an overlap each is `closing`.
struct FusedSource {
  Module module;
  Calls opening;
  Calls inner;
  Calls closing;
};

FusedSource write_fused_source(const Plan& plan, const std::vector<Block>& blocks);

}  // namespace ganglion::cuda
