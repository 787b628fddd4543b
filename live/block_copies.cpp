#include "live/block_copies.hpp"

#include "base/hash.hpp"
#include "engine/compiler/passes/passes.hpp"

namespace ganglion::live {
namespace {

std::uint64_t layout_hash(const Model& model) {
  std::string text;
  for (const Block& block : model.blocks) text += block.address + shape_text(block.shape) + name_of(block.type);
  return stable_hash(text);
}

// The host fills and empties its rings by their counts, and a write to a block clears its summary.
BlockSet blocks_that_follow_others(const Model& model) {
  BlockSet blocks;
  for (const BuiltNode& node : model.nodes) {
    for (const HostRing& ring : node.io.rings) blocks.insert(ring.ring.id());
  }
  for (const Block& block : model.blocks) blocks.insert(block.summary);
  return blocks;
}

}  // namespace

BlockCopies::BlockCopies(Simulation& simulation, const Model& written, const Program& program,
                         const std::set<std::string>& watched)
    : layout_(layout_hash(written)) {
  constexpr std::size_t most_unwatched_bytes = 16'000'000;
  const std::vector<Block>& blocks = simulation.model().blocks;
  const BlockSet exposed = exposed_reads(program);
  const BlockSet followers = blocks_that_follow_others(written);
  const auto choose = [&](BlockId id) {
    values_[id] = {};
    bytes_ += blocks[id].bytes();
  };
  std::multimap<std::size_t, BlockId> unwatched;
  for (BlockId id = 0; id < std::ssize(written.blocks); ++id) {
    const Block& block = blocks[id];
    if (block.role == Role::constant || block.table || followers.contains(id)) continue;
    const bool is_stored = exposed.contains(id) || simulation.is_readable(id);
    if (!is_stored) {
      left_out_.push_back(id);
    } else if (!block.is_carried() && !simulation.memory().is_allocated(id)) {
      untouched_.push_back(id);
    } else if (block.is_carried() || exposed.contains(id) || watched.contains(block.address)) {
      choose(id);
    } else {
      unwatched.emplace(block.bytes(), id);
    }
  }
  std::size_t unwatched_bytes = 0;
  for (const auto& [bytes, id] : unwatched) {
    unwatched_bytes += bytes;
    unwatched_bytes <= most_unwatched_bytes ? choose(id) : left_out_.push_back(id);
  }
}

void BlockCopies::take(Simulation& simulation) {
  for (auto& [id, values] : values_) {
    const Block& block = simulation.model().blocks[id];
    values = simulation.memory().read(id);
    if ((block.role == Role::weight || block.stops_at_nan) && !is_finite(values)) has_finite_weights_ = false;
  }
}

bool BlockCopies::fits(const Model& written) const { return layout_ == layout_hash(written); }

std::set<std::string> BlockCopies::restore(Simulation& simulation) const {
  Memory& memory = simulation.memory();
  for (const auto& [id, values] : values_) memory.write(id, values);
  for (const BlockId id : untouched_) {
    if (memory.is_allocated(id)) memory.reset(id);
  }
  std::set<std::string> unknown;
  for (const BlockId id : left_out_) unknown.insert(simulation.model().blocks[id].address);
  return unknown;
}

}  // namespace ganglion::live
