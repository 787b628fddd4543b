// A resident, or persistent, kernel loops over steps and keeps its state on the chip. Its plan has phases and jobs like
// any other, but a barrier stands between two phases, and the same threads run a phase's jobs one after another. This
// file adds which threads those are, and where each block lives meanwhile.
#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "engine/compiler/resident/thread_layout.hpp"

namespace ganglion {

struct Job;
struct Plan;

namespace resident {

enum class Storage {
  global,
  shared,     // with a copy in each thread block of a cluster
  registers,  // of the threads whose slots its values are
  temporary,  // a register, from one command of a job to the next
  local,      // an array of the only thread
};

struct Placement {
  Storage storage = Storage::global;
  bool is_written = false;
  bool is_persistent = false;       // it is loaded at the start of a launch and, if written, stored at the end
  bool is_sharded = false;          // each thread block of the cluster has some of its rows
  bool is_double_buffered = false;  // since the producer warp is at another step than the workers
  ThreadLayout layout{};            // of its registers
  int offset = 0;                   // in bytes of shared memory
  int row = 1;                      // `pitch` values of shared memory hold each `row` values
  int pitch = 1;
};

// All zero where there are no thread blocks.
struct Chip {
  int largest_cluster = 0;
  int shared_bytes = 0;  // of a thread block
  int multiprocessors = 0;
};

// Of one copy.
std::int64_t shared_bytes_of(const Block& block, const Placement& placement);

struct Residence {
  int threads = workers;
  int cluster_blocks = 1;
  bool has_early_phase = false;  // the producer warp runs the first phase during the step before
  bool has_late_phase = false;   // and the last during the step after
  std::map<BlockId, Placement> placements;
  int shared_bytes = 0;
  int slots = 0;  // the registers of a thread that hold blocks

  bool has_producer_warp() const { return has_early_phase || has_late_phase; }
  bool is_sharded(const Job& job) const;
};

// The phases of a resident plan. The workers run `main`.
struct StepParts {
  std::span<const std::vector<Job>> early;
  std::span<const std::vector<Job>> main;
  std::span<const std::vector<Job>> late;
};

StepParts parts_of(const Plan& plan);

using BlockSet = std::unordered_set<BlockId>;

// Empty if it can be resident.
std::string find_obstacle(const Program& program);

// One thread is faster than a team while a step is less work than the team's barriers.
int threads_for(const Program& program);

// Sets the plan's phases and residence. `program` has been simplified, its bodies too. The `wanted` blocks must be in
// memory after a launch.
void make_resident(Plan& plan, Program program, const std::vector<Block>& blocks, const BlockSet& wanted, int threads,
                   Chip chip);

}  // namespace resident
}  // namespace ganglion
