// Groups the commands of a job into loop nests. A nest takes each element through several traced commands, and what
// only they need stays in registers.
#pragma once

#include "engine/compiler/plan.hpp"
#include "engine/ir/trace.hpp"

namespace ganglion::cpu {

// Each reduction of a row keeps one of the vector registers.
constexpr int most_reductions = 4;

// One loop nest, or one command that cannot be traced.
struct Stage {
  const Command* command = nullptr;
  tracing::Trace nest{};  // no two of its streams are the same
};

// In running order. They point into the job. Without `traces`, each command is a stage.
std::vector<Stage> stages_of(const Job& job, bool traces);

// The numbers of rows after which a stream of the nest takes another stride, from 1 to all. Each divides the next.
std::vector<int> periods_of(const tracing::Trace& nest);

}  // namespace ganglion::cpu
