// Allocates shared memory by live ranges, first fit. Blocks that are needed in different phases of a step share their
// room, which is safe because a barrier stands between any two phases.
#include <algorithm>
#include <limits>
#include <tuple>

#include "engine/compiler/resident/passes.hpp"

namespace ganglion::resident {
namespace {

constexpr int for_ever = std::numeric_limits<int>::max();

struct Need {
  int first_phase = for_ever;
  int last_phase = 0;
  bool is_only_a_table = true;
  bool feeds_fragments = false;
  int row = 0;  // -1 unless every use agrees on it
  std::int64_t offset = -1;
  std::int64_t bytes = 0;
};

void note_uses(const Job& job, int first_phase, int last_phase, std::map<BlockId, Need>& needs) {
  const auto note = [&](BlockId block, int row) -> Need& {
    Need& need = needs[block];
    need.first_phase = std::min(need.first_phase, first_phase);
    need.last_phase = std::max(need.last_phase, last_phase);
    need.row = need.row == 0 || need.row == row ? row : -1;
    return need;
  };
  if (const Branch* branch = job.commands.front().branch()) note(branch->signal, -1);
  if (const Repeat* repeat = job.commands.front().repeat()) {
    for (const auto& [block, shift] : repeat->shifts) note(block, -1);
  }
  for (const Phase& phase : job.inner) {
    for (const Job& inner : phase) note_uses(inner, first_phase, last_phase, needs);
  }
  if (job.commands.front().body() != nullptr) return;
  for (const Command& command : job.commands) {
    for (const Operand& operand : command.operands) {
      const bool has_rows = operand.reach == Reach::own || (command.is_product() && operand.covers_block);
      Need& need = note(operand.block, has_rows ? operand.stride() : -1);
      need.is_only_a_table = need.is_only_a_table && !command.is_product() && operand.reach == Reach::anywhere;
      need.feeds_fragments = need.feeds_fragments || method_of(command, workers) == Method::fragments;
    }
  }
}

// The lowest offset at which it is in no other block's way.
std::int64_t find_room(const Need& need, const std::map<BlockId, Need>& needs) {
  std::vector<std::pair<std::int64_t, std::int64_t>> taken;
  for (const auto& [block, other] : needs) {
    if (other.offset >= 0 && other.first_phase <= need.last_phase && need.first_phase <= other.last_phase)
      taken.emplace_back(other.offset, other.offset + other.bytes);
  }
  std::ranges::sort(taken);
  std::int64_t offset = 0;
  for (const auto& [begin, end] : taken) {
    if (offset + need.bytes <= begin) break;
    offset = std::max(offset, end);
  }
  return offset;
}

}  // namespace

void allocate_shared_memory(Plan& plan, const std::vector<Block>& blocks, int bytes) {
  // A step touches little of a longer table, and each launch would copy all of it.
  constexpr std::int64_t longest_table = 2048;
  constexpr std::int64_t small_values = 256;
  std::map<BlockId, Need> needs;
  Residence& residence = *plan.residence;
  const StepParts parts = parts_of(plan);
  for (int phase = 0; phase < std::ssize(parts.main); ++phase) {
    for (const Job& job : parts.main[phase]) note_uses(job, phase, phase, needs);
  }
  for (const std::span<const Phase> part : {parts.early, parts.late})
    for_each_job(part, [&](const Job& job) { note_uses(job, 0, for_ever, needs); });

  std::vector<BlockId> order;
  for (auto& [block, placement] : residence.placements) {
    Need& need = needs.at(block);
    const bool is_table = need.is_only_a_table && blocks[block].size() > longest_table && !placement.is_double_buffered;
    if (placement.storage != Storage::global || is_table) continue;
    if (placement.is_persistent) std::tie(need.first_phase, need.last_phase) = std::pair(0, for_ever);
    // With rows four words off a multiple of eight, a fragment's values lie in different banks.
    if (need.feeds_fragments && need.row > 4)
      std::tie(placement.row, placement.pitch) =
          std::pair(need.row, static_cast<int>(ceil_div(need.row - 4, 8)) * 8 + 4);
    need.bytes = shared_bytes_of(blocks[block], placement) * (placement.is_double_buffered ? 2 : 1);
    order.push_back(block);
  }
  // The producer warp's blocks must get room. Then the small, which are most of the waits, and the rest largest first.
  std::ranges::stable_sort(order, {}, [&](BlockId block) {
    const Need& need = needs.at(block);
    return std::tuple(!residence.placements.at(block).is_double_buffered,
                      need.last_phase != for_ever && blocks[block].size() > small_values,
                      blocks[block].size() > small_values, -need.bytes);
  });
  residence.shared_bytes = 0;
  for (const BlockId block : order) {
    Need& need = needs.at(block);
    Placement& placement = residence.placements.at(block);
    if (const std::int64_t offset = find_room(need, needs); offset + need.bytes <= bytes) {
      placement.storage = Storage::shared;
      need.offset = placement.offset = static_cast<int>(offset);
      residence.shared_bytes = std::max(residence.shared_bytes, static_cast<int>(offset + need.bytes));
    } else {
      placement.row = placement.pitch = 1;
    }
  }
}

std::int64_t shared_bytes_of(const Block& block, const Placement& placement) {
  constexpr int alignment = 16;
  return ceil_div(static_cast<std::int64_t>(block.bytes()) / placement.row * placement.pitch, alignment) * alignment;
}

}  // namespace ganglion::resident
