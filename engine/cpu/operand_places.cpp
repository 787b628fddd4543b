#include "engine/cpu/operand_places.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "engine/compiler/slabs.hpp"

namespace ganglion::cpu {
namespace {

constexpr std::ptrdiff_t temporary_floats = 1 << 18;     // of a thread
constexpr std::ptrdiff_t least_temporary_floats = 1024;  // a smaller block stays in the cache anyway
constexpr int floats_of_a_line = 16;

std::ptrdiff_t in_whole_lines(std::ptrdiff_t floats) { return ceil_div(floats, floats_of_a_line) * floats_of_a_line; }

std::set<BlockId> find_temporaries(const Job& job, int slabs, const std::vector<Block>& blocks) {
  std::set<BlockId> temporaries = job.unstored;
  std::map<BlockId, const Command*> first_users;
  for (const Command& command : job.commands) {
    for (const Operand& operand : command.operands) {
      if (!temporaries.contains(operand.block)) continue;
      const Block& block = blocks[operand.block];
      const bool is_first = first_users.emplace(operand.block, &command).first->second == &command;
      const bool stays_in_region =
          runs_by_slabs(job)
              ? stays_in_slabs(command, operand, block.size(), slabs)
              : operand.reach == Reach::own && operand.covers_block &&
                    (command.is_product() ? operand.writes() : command.is_by_element() || job.kind == JobKind::bands);
      if (!stays_in_region || operand.timed || (is_first && !operand.replaces_block()) ||
          block.type != ElementType::f32)
        temporaries.erase(operand.block);
    }
  }
  return temporaries;
}

}  // namespace

std::byte* room_for_temporaries() {
  struct alignas(64) Room {
    std::array<std::byte, temporary_floats * sizeof(float)> bytes;
  };
  thread_local const std::unique_ptr<Room> room = std::make_unique<Room>();
  return room->bytes.data();
}

OperandPlaces::OperandPlaces(const Job& job, const Partition& partition, Workspace& workspace, const Turns& turns)
    : job_(job),
      workspace_(workspace),
      turns_(turns),
      slabs_(partition.slabs),
      may_be_temporary_(find_temporaries(job, slabs_, workspace.blocks())) {
  for (const Region& region : partition.regions) {
    most_slabs_ = std::max(most_slabs_, region.end_row - region.first_row);
    pitch_ = std::max(pitch_, region.end_column - region.first_column);
  }
  if (pitch_ > floats_of_a_line) pitch_ = static_cast<int>(in_whole_lines(pitch_));
}

Place OperandPlaces::of(const Operand& operand) {
  const BlockId block = operand.block;
  if (may_be_temporary_.erase(block) > 0) {
    const std::ptrdiff_t size = most_slabs_ * slab_size_of(block);
    if ((size >= least_temporary_floats || size < workspace_.blocks()[block].size()) &&
        used_floats_ + size <= temporary_floats) {
      offsets_[block] = used_floats_;
      used_floats_ += in_whole_lines(size);
    }
  }
  if (offsets_.contains(block)) return {4 * (offsets_.at(block) + operand.offset()), 0, 4 * slab_size_of(block)};
  return {std::bit_cast<std::intptr_t>(workspace_.address(operand, turns_.first)),
          workspace_.shift_in_bytes(block, turns_.each)};
}

int OperandPlaces::row_stride(const Operand& operand, int stride) const {
  return !runs_by_slabs(job_) && stride != 0 && offsets_.contains(operand.block) ? pitch_ : stride;
}

std::ptrdiff_t OperandPlaces::slab_size_of(BlockId block) const {
  return runs_by_slabs(job_) ? workspace_.blocks()[block].size() / slabs_ : pitch_;
}

}  // namespace ganglion::cpu
