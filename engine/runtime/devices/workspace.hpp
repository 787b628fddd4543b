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

  // A launch's arguments with real addresses in its views.
  std::vector<std::byte> bound_arguments(const Command& command, const Shifts& shifts);

 private:
  struct Buffer {
    std::byte* start;
    std::size_t bytes;
    std::vector<Lifetime> taken;
  };

  std::byte* lodge(BlockId id);

  Memory& memory_;
  const Lifetimes& lifetimes_;
  std::vector<Buffer> buffers_;
  std::map<BlockId, std::byte*> lodged_;
};

}  // namespace ganglion
