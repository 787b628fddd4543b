// How the threads of a resident kernel share a command. The order of its sums depends on the command's shape alone.
#pragma once

#include "engine/compiler/hazards.hpp"
#include "kernels/core/team.hpp"

namespace ganglion::resident {

// Eight warps leave each thread 168 registers beside a producer warp, and still hide the latency of shared memory.
constexpr int workers = 256;
constexpr int producers = kernels::warp_lanes;

enum class Method {
  elements,
  rows,
  reduction,  // the threads share the matrix as an element command would, so it can stay in their registers
  result_by_result,
  fragments,  // each warp takes tiles of 16 × 8 results
  nested,
};

Method method_of(const Command& command, int threads);

// Of its elements or rows, of the matrix, or of the results as rows and their terms as columns.
ThreadLayout thread_layout_of(const Command& command, int threads);
ThreadLayout element_layout(int rows, int columns, int threads, Sharding sharding = {});

// Whether the lanes of a Reduce's layout share each of its results. Otherwise all of its groups do.
bool reduces_over_lanes(const Command& command);

// Into how many parts a thread block's work on each result of a Reduce falls, since they lie in different warps.
int partials_of(const Command& command, int threads);

// Whether the command is by element, and each element touches only the operand's value for itself.
bool is_elementwise(const Command& command, const Operand& operand);

// Whether each value of the operand is touched only by the thread whose slot it is.
bool is_by_slot(const Command& command, const Operand& operand);

// Of a team of `threads` that runs the command.
MemoryAccess team_access(const Command& command, const Operand& operand, int threads);
Accesses team_accesses(const Command& command, int threads);

}  // namespace ganglion::resident
