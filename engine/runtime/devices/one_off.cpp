#include "engine/runtime/devices/one_off.hpp"

namespace ganglion {

void run_once(Memory& memory, const std::function<void(Commands&)>& record) {
  Program program;
  Commands commands(memory.blocks(), program, "setup");
  record(commands);
  const Passes none{.store_first = false, .drop_unread = false, .fuse = false};
  memory.device().interpreter(memory, Precision::fp32)->run(make_plan(program, memory.blocks(), {}, none, {}), {});
}

NodeSetup::NodeSetup(std::vector<Block>& blocks, Memory& memory)
    : blocks_(blocks), memory_(memory), lasting_blocks_(static_cast<BlockId>(blocks.size())) {}

// NOLINTNEXTLINE(bugprone-exception-escape): it only shrinks and frees
NodeSetup::~NodeSetup() {
  blocks_.resize(lasting_blocks_);
  memory_.renew_from(lasting_blocks_);
}

BlockRef NodeSetup::add_temporary(const std::string& name, const Shape& shape, ElementType type) {
  const auto id = static_cast<BlockId>(blocks_.size());
  blocks_.push_back({.address = name, .role = Role::scratch, .type = type, .shape = shape});
  memory_.renew_from(id);
  return {id, blocks_.back()};
}

}  // namespace ganglion
