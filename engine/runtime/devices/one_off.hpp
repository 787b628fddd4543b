// Work on a device that is no part of a step, such as drawing connections before a run.
#pragma once

#include "engine/ir/commands.hpp"
#include "engine/runtime/devices/memory.hpp"

namespace ganglion {

// Runs what `record` records, with precompiled kernels, and waits for it.
void run_once(Memory& memory, const std::function<void(Commands&)>& record);

// What a node may do to its blocks before the first step. `blocks` are those of the memory.
class NodeSetup {
 public:
  NodeSetup(std::vector<Block>& blocks, Memory& memory);
  ~NodeSetup();
  NodeSetup(const NodeSetup&) = delete;
  NodeSetup& operator=(const NodeSetup&) = delete;

  Memory& memory() { return memory_; }
  Block& block(const BlockRef& ref) { return blocks_[ref.id()]; }

  // It lasts as long as this object.
  BlockRef add_temporary(const std::string& name, const Shape& shape, ElementType type);

 private:
  std::vector<Block>& blocks_;
  Memory& memory_;
  BlockId lasting_blocks_;
};

}  // namespace ganglion
