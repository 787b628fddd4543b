// Turns a fused plan into CUDA source: a kernel for each phase, whose thread blocks are shared out among its jobs.
// The source holds no address and no name from the project, so equal graphs share their compiled code.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "engine/compiler/plan.hpp"

namespace ganglion::cuda {

// A block as this step sees it, or as the next one does, which differs only if the block is doubled.
struct Slot {
  BlockId block;
  bool next_step;

  bool operator==(const Slot&) const = default;
};

struct KernelCall {
  std::string kernel;
  std::int64_t thread_blocks;
  std::vector<Slot> parameters;
};

// For a library, or in an unfused plan for a precompiled kernel.
struct CommandCall {
  const Job* job;
  bool next_step;
};

// The calls of its body are independent, and each leaves much of the GPU idle.
struct SideBySide {};

struct Call;
using Calls = std::vector<Call>;

struct Call {
  std::variant<KernelCall, CommandCall, Repeat, Branch, SideBySide> what;
  Calls body;
};

// Several steps run as `opening`, `inner` for all but the last, and `closing`. Without an overlap each is `closing`.
struct FusedSource {
  std::string text;  // empty if there is nothing to compile
  Calls opening;
  Calls inner;
  Calls closing;
};

FusedSource write_fused_source(const Plan& plan, const std::vector<Block>& blocks);

}  // namespace ganglion::cuda
