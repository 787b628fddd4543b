// The one rule for barriers on a GPU. Two accesses to a buffer are a hazard if one of them writes, and the barrier
// between them must span every thread that may touch the same value. So an access says which threads take part and,
// where that is known, which thread or warp has each value. Planners order commands by this rule, and code generation
// places barriers by it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/ir/command.hpp"

namespace ganglion {

// Groups of threads, each within the next.
enum class SyncScope {
  none,     // there is no hazard, so not even the order matters
  thread,   // the order of the statements is enough
  warp,     // as the threads of an access, the first warp of its team
  workers,  // a thread block without its producer warp, if it has one
  block,
  cluster,
};

// `lanes` neighbouring threads take each row. A thread's elements are its slots: some terms in each of some passes.
struct ThreadLayout {
  int rows;
  int columns;
  int lanes;
  int threads;
  int shards = 1;              // the thread blocks that each take a share of the rows
  bool is_transposed = false;  // its rows are the command's columns

  // All threads take one row together.
  static ThreadLayout whole_team(int threads) { return {1, threads, threads, threads}; }

  int share() const;
  int passes() const;
  int terms() const;
  int slots() const { return passes() * terms(); }

  // Of the threads that have any work.
  SyncScope scope() const;

  bool operator==(const ThreadLayout&) const = default;
};

// Accesses with equal owners give each value to the same thread, or each row to the same warp.
struct Owners {
  int threads = 0;
  int rows = 0;
  int lanes = 0;
  int stride = 0;
  int offset = 0;
  bool timed = false;
  int share = 0;  // of the rows, if they are sharded
  bool is_transposed = false;

  bool operator==(const Owners&) const = default;
};

struct MemoryAccess {
  BlockId buffer;  // a block wherever it lies, or below zero a kernel's own scratch space
  bool writes = false;
  SyncScope scope = SyncScope::workers;  // the threads that take part
  std::optional<Owners> thread_of_value;
  std::optional<Owners> warp_of_row;
  bool moves = false;  // its address follows a loop's counter, so its owners hold only within one iteration
};

using Accesses = std::vector<MemoryAccess>;

// Any thread of the layout may touch any value.
MemoryAccess scattered_access(const Operand& operand, const ThreadLayout& layout);

// Each value is touched only by the thread whose slot it is.
MemoryAccess element_access(const Operand& operand, const ThreadLayout& layout);

// As much as the operand's reach promises.
MemoryAccess access_of(const Command& command, const Operand& operand, const ThreadLayout& layout);
Accesses accesses_of(const Command& command, const ThreadLayout& layout);

// The narrowest barrier that must stand between them.
SyncScope barrier_between(const MemoryAccess& earlier, const MemoryAccess& later);
SyncScope barrier_between(const Accesses& earlier, const Accesses& later);

struct Hazard {
  int later;
  SyncScope barrier;
};

// A barrier wider than a warp stands between two levels. Each command is at the first level that its hazards allow,
// which gives the fewest barriers, and lets independent chains wait for memory together.
struct HazardGraph {
  std::vector<std::vector<Hazard>> hazards;  // of each command
  std::vector<int> levels;
};

HazardGraph find_hazards(std::span<const Accesses> commands);

}  // namespace ganglion
