// A step as one kernel that loops over steps: who runs each command, where the barriers stand, and where each block
// lives meanwhile.
#pragma once

#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "engine/compiler/resident/thread_layout.hpp"

namespace ganglion::resident {

struct Bundle;

// A barrier stands between two levels.
using Level = std::vector<Bundle>;

// One command, or element commands that each thread takes its slots through together.
struct Bundle {
  std::vector<Command> commands;
  bool waits_for_warp = false;
  bool only_in_last_step = false;  // of a launch, since only the host reads its results
  std::vector<Level> inner;        // of a Repeat or Branch

  const Command& first() const { return commands.front(); }
};

enum class Place {
  global,
  shared,    // with a copy in each thread block of a cluster
  slots,     // registers of the threads that own its values
  fleeting,  // a register, from one command of a bundle to the next
  thread,    // an array of the only thread
};

struct Home {
  Place place = Place::global;
  bool is_written = false;
  bool is_lasting = false;  // it is loaded at the start of a launch and, if written, stored at the end
  bool is_sharded = false;  // each thread block of the cluster has some of its rows
  bool is_doubled = false;  // steps take turns with two copies, since the fetchers are at another step
  Spread spread{};          // of its slots
  int offset = 0;           // in bytes of shared memory
  int row = 1;              // `pitch` values of shared memory hold each `row` values
  int pitch = 1;
};

// All zero where there are no thread blocks.
struct Chip {
  int largest_cluster = 0;
  int shared_bytes = 0;  // of a thread block
  int multiprocessors = 0;
};

// Of one copy.
std::int64_t shared_bytes_of(const Block& block, const Home& home);

struct Residence {
  int threads = workers;
  int ranks = 1;  // thread blocks in the cluster
  std::vector<Level> levels;
  std::vector<Level> ahead;   // what the fetchers do during the step before
  std::vector<Level> behind;  // and during the step after
  std::map<BlockId, Home> homes;
  int shared_bytes = 0;
  int slots = 0;  // of a thread

  bool has_fetchers() const { return !ahead.empty() || !behind.empty(); }
  bool is_sharded(const Bundle& bundle) const;
};

using BlockSet = std::unordered_set<BlockId>;

// Empty if it can be resident.
std::string find_obstacle(const Program& program);

// One thread is faster than a team while a step is less work than the team's barriers.
int threads_for(const Program& program);

// `program` has been simplified, its bodies too. The `wanted` blocks must be in memory after a launch.
Residence make_residence(Program program, const std::vector<Block>& blocks, const BlockSet& wanted, int threads,
                         Chip chip);

template <class Visitor>
void for_each_bundle(const std::vector<Level>& levels, const Visitor& visit) {
  for (const Level& level : levels) {
    for (const Bundle& bundle : level) {
      visit(bundle);
      for_each_bundle(bundle.inner, visit);
    }
  }
}

}  // namespace ganglion::resident
