// Where an executor finds its blocks. Those that live for only some phases of a step take turns in a few buffers.
#pragma once

#include <vector>

#include "engine/runtime/devices/memory.hpp"

namespace ganglion {

class Workspace {
 public:
  // Both must outlive it.
  Workspace(Memory& memory, const Lifetimes& lifetimes) : memory_(memory), lifetimes_(lifetimes) {}
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  Memory& memory() const { return memory_; }
  const std::vector<Block>& blocks() const { return memory_.blocks(); }

  std::byte* address(BlockId id);
  std::byte* address(const Operand& operand, const Shifts& shifts);
  std::int64_t shift_in_bytes(BlockId id, const Shifts& shifts) const;

 private:
  struct Buffer {
    std::byte* start;
    std::size_t bytes;
    std::vector<Lifetime> taken;
  };

  std::byte* assign_buffer(BlockId id);

  Memory& memory_;
  const Lifetimes& lifetimes_;
  std::vector<Buffer> buffers_;
  std::map<BlockId, std::byte*> assigned_;
};

// Points the operand's view among a launch's arguments at rows that lie `stride` values apart.
void set_view(std::span<std::byte> arguments, const Operand& operand, std::byte* start, int stride);

}  // namespace ganglion
