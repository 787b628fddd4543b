// Where a job finds its operands. A block that the job makes anew, and that nothing outside it reads, is a temporary:
// every region uses the same few cache lines of its thread for it.
#pragma once

#include <bit>

#include "engine/cpu/partition.hpp"
#include "engine/runtime/devices/workspace.hpp"

namespace ganglion::cpu {

// Of the calling thread.
std::byte* room_for_temporaries();

// The blocks of a loop's body start at `first`, and move on by `each` with every turn.
struct Turns {
  Shifts first;
  Shifts each;
};

// The start of an operand.
struct Place {
  std::intptr_t start = 0;        // an address, or for a temporary a distance from the room's start
  std::ptrdiff_t shift = 0;       // in bytes, for each turn
  std::ptrdiff_t slab_bytes = 0;  // of a temporary, and else 0

  bool is_temporary() const { return slab_bytes > 0; }
  bool moves() const { return is_temporary() || shift != 0; }

  // A temporary starts where the region's corner falls on that of its room.
  std::intptr_t start_for(Region region) const {
    return is_temporary() ? start - region.first_row * slab_bytes - region.first_column * std::ptrdiff_t{4} : start;
  }

  std::byte* at(Region region, int turn) const {
    const std::intptr_t base = is_temporary() ? std::bit_cast<std::intptr_t>(room_for_temporaries()) : turn * shift;
    return std::bit_cast<std::byte*>(base + start_for(region));
  }
};

class OperandPlaces {
 public:
  OperandPlaces(const Job& job, const Partition& partition, Workspace& workspace, const Turns& turns);

  // A block gets its memory only when it is asked for.
  Place of(const Operand& operand);

  // What becomes of a stride from row to row, after `of`. The rows of a temporary may be only as wide as a region.
  int row_stride(const Operand& operand, int stride) const;

 private:
  std::ptrdiff_t slab_size_of(BlockId block) const;

  const Job& job_;
  Workspace& workspace_;
  const Turns& turns_;
  int slabs_;
  int most_slabs_ = 0;  // of a region
  int pitch_ = 0;       // of temporaries, unless the job runs by slabs
  std::set<BlockId> may_be_temporary_;
  std::map<BlockId, std::ptrdiff_t> offsets_;
  std::ptrdiff_t used_floats_ = 0;
};

}  // namespace ganglion::cpu
