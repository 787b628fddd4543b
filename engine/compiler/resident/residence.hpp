// A resident, or persistent, kernel loops over steps and keeps its state on the chip. Its plan has phases and jobs like
// any other, but a barrier stands between two phases, and the same threads run a phase's jobs one after another. This
// file adds which threads those are, and where each block lives meanwhile.
//
// The same kind of kernel runs a time loop. Its steps are then the loop's turns, and each group of thread blocks takes
// one slice of the batch.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "engine/compiler/resident/spike_routes.hpp"
#include "engine/compiler/resident/thread_layout.hpp"

namespace ganglion {

struct Job;
struct Plan;

namespace resident {

enum class Storage {
  global,
  private_global,  // a copy in device memory for each thread block, where shared memory is full
  shared,          // with a copy, or a shard, in each thread block
  shared_slots,    // like registers, where those are full
  registers,       // of the threads whose slots its values are
  temporary,       // a register, from one command of a job to the next
  local,           // an array of the only thread
  mailbox,         // through which the thread blocks send each other their shards
  spike_route,     // which finds its own places
};

struct Placement {
  Storage storage = Storage::global;
  bool is_sharded = false;  // each thread block has some of its rows or columns
  int shard_values = 0;     // in a shard, if they lie side by side
  bool is_written = false;
  bool is_persistent = false;       // it is loaded at the start of a launch and, if written, stored at the end
  bool is_double_buffered = false;  // since the producer warp is at another step than the workers
  ThreadLayout layout{};            // of its slots
  StridedLayout values{};           // where those lie in device memory
  int offset = 0;                   // in bytes of shared memory, or of the launch's scratch memory
  int row = 1;                      // `pitch` values of shared memory hold each `row` values
  int pitch = 1;

  bool is_in_slots() const { return storage == Storage::registers || storage == Storage::shared_slots; }
};

// Where a block of a resident plan lies among the model's.
struct Origin {
  BlockId block = -1;  // none, if the planner has made it
  int group_stride = 0;
  int turn_stride = 0;
  bool starts_at_zero = false;  // so it is only stored
};

// All zero where there are no thread blocks.
struct Chip {
  int largest_cluster = 0;
  int shared_bytes = 0;  // of a thread block
  int multiprocessors = 0;
  int members = 1;               // of the population that shares it
  bool has_tensor_cores = true;  // for TF32 and bf16, if it is a GPU

  bool operator==(const Chip&) const = default;
};

struct Residence {
  int threads = workers;
  int thread_blocks = 1;    // of a group
  bool spans_grid = false;  // they are too many for a cluster, and exchange values through device memory
  int groups = 1;           // of a time loop
  double crowding = 1;      // how much longer those take than one alone
  int tiles = 0;            // of each group, if the turns are the tiles of a tall batch
  int stages = 1;           // the turns for which a time loop's inputs lie in shared memory

  // The plan's commands use these. Those of a whole step start with the model's own.
  std::vector<Block> blocks;
  std::vector<Origin> origins;

  bool has_early_phase = false;  // the producer warp runs the first phase during the step before
  bool has_late_phase = false;   // and the last during the step after
  std::map<BlockId, Placement> placements;
  std::vector<SpikeRoute> routes;
  int shared_bytes = 0;
  std::int64_t scratch_bytes = 0;  // of device memory, which is zero at the start of each launch
  std::int64_t lasting_bytes = 0;  // behind those, and zero only at the start of the first
  int slots = 0;                   // the registers of a thread that hold blocks

  BlockId add_block(Block block, Origin origin = {});

  int cluster_blocks() const { return spans_grid ? 1 : thread_blocks; }
  std::int64_t waves_on(const Chip& chip) const;  // in which a population takes a step
  bool has_producer_warp() const { return has_early_phase || has_late_phase; }
  bool is_mailbox(BlockId block) const;
  bool has_scratch() const { return scratch_bytes + lasting_bytes > 0; }
  std::size_t route_number(const Command& command) const;  // only of a SpikeCommand
  bool moves(BlockId block) const { return origins[block].turn_stride != 0; }

  // Of one copy or stage.
  std::int64_t shared_bytes_of(BlockId block) const;
};

// The phases of a resident plan. The workers run `main`.
struct StepParts {
  std::span<const std::vector<Job>> early;
  std::span<const std::vector<Job>> main;
  std::span<const std::vector<Job>> late;
};

StepParts parts_of(const Plan& plan);

// Whether the job itself stores to a mailbox.
bool sends(const Job& job, const Residence& residence);

using BlockSet = std::unordered_set<BlockId>;

// Empty if it can be resident.
std::string find_obstacle(const Program& program);

// One thread is faster than a team while a step is less work than the team's barriers.
int threads_for(const Program& program);

struct Context {
  const std::vector<Block>& blocks;
  Chip chip;
  Precision precision;
  std::function<void(Program&, const BlockSet& wanted)> simplify;  // its bodies too
};

// These take commands of which nothing has been dropped yet, so that what is observed cannot change the order of a sum.
// The `wanted` blocks must be in memory after a launch.

Plan plan_step(Program program, const BlockSet& wanted, int threads, const Context& context);

// Empty unless it fits on the chip, and should take less than `microseconds`.
std::optional<Plan> plan_loop(const Repeat& repeat, const BlockSet& wanted, double microseconds,
                              const Context& context);

// The same for a Repeat with a tiling.
std::optional<Plan> plan_tiles(const Repeat& repeat, const BlockSet& wanted, const Context& context);

}  // namespace resident
}  // namespace ganglion
