// Allocates shared memory by live ranges, first fit. Blocks that are needed in different phases of a step share their
// room, which is safe because a barrier stands between any two phases.
#include <algorithm>
#include <bit>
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
  bool is_only_recorded = true;
  bool is_only_streamed = true;  // by jobs whose threads each load many values at once
  bool is_read = false;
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
  if (job.commands.front().body() != nullptr) return;
  for (const Command& command : job.commands) {
    for (const Operand& operand : command.operands) {
      const bool has_rows = operand.reach == Reach::own || (command.is_product() && operand.covers_block);
      Need& need = note(operand.block, has_rows ? operand.stride() : -1);
      need.is_only_a_table = need.is_only_a_table && command.launch() != nullptr && operand.reach == Reach::anywhere &&
                             !operand.is_strided;
      need.is_only_recorded = need.is_only_recorded && is_recording(command, operand);
      need.is_only_streamed = need.is_only_streamed && is_by_slot(command, operand) && command.work() >= 8 * workers;
      need.is_read = need.is_read || operand.reads();
      need.feeds_fragments = need.feeds_fragments || method_of(command, workers) == Method::fragments;
    }
  }
}

// Numbers the phases from `next` on, those of bodies too, which start with a barrier.
void note_uses(std::span<const Phase> phases, int& next, std::map<BlockId, Need>& needs) {
  for (const Phase& phase : phases) {
    const int first = next++;
    for (const Job& job : phase) {
      const int start = next;
      note_uses(job.inner, next, needs);
      if (job.commands.front().repeat() == nullptr) continue;
      // What a loop takes from before must last through all its turns.
      for (auto& [block, need] : needs) {
        if (need.first_phase < start && need.last_phase >= start) need.last_phase = std::max(need.last_phase, next - 1);
      }
    }
    for (const Job& job : phase) note_uses(job, first, next - 1, needs);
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

std::map<BlockId, Need> needs_of(const Plan& plan) {
  std::map<BlockId, Need> needs;
  const StepParts parts = parts_of(plan);
  int next = 0;
  note_uses(parts.main, next, needs);
  for (const std::span<const Phase> part : {parts.early, parts.late})
    for_each_job(part, [&](const Job& job) { note_uses(job, 0, for_ever, needs); });
  return needs;
}

// Whether each thread block needs a copy of its own, since they all change it.
bool needs_own_copy(const Residence& residence, BlockId block, const Need& need) {
  const Placement& placement = residence.placements.at(block);
  return residence.thread_blocks > 1 && placement.is_written && !placement.is_sharded && need.is_read &&
         !need.is_only_recorded;
}

bool wants_room(const Residence& residence, BlockId block, const Need& need) {
  constexpr std::int64_t longest_table = 2048;  // a step touches little of a longer one, and each launch would copy all
  const Placement& placement = residence.placements.at(block);
  if (placement.storage == Storage::mailbox) return !residence.spans_grid;
  if (residence.moves(block)) return !placement.is_written && residence.blocks[block].type == ElementType::f32;
  const bool is_table = need.is_only_a_table && residence.blocks[block].size() > longest_table &&
                        residence.origins[block].block >= 0 && !placement.is_double_buffered &&
                        !needs_own_copy(residence, block, need);
  const bool is_ring = need.is_only_recorded && residence.thread_blocks > 1;  // of which each may write a part
  const bool is_free = placement.storage == Storage::global || placement.storage == Storage::shared_slots;
  // Tiles that store anywhere in a block must all see the one in device memory.
  const Origin& origin = residence.origins[block];
  const bool is_of_all_tiles =
      residence.tiles > 0 && placement.is_written && origin.block >= 0 && origin.group_stride == 0;
  return is_free && !is_table && !is_ring && !is_of_all_tiles;
}

// Enough turns that a load from device memory is never waited for, as far as they leave room for other thread blocks.
int stages_for(const Residence& residence, const std::vector<BlockId>& blocks) {
  constexpr std::int64_t comfortable_bytes = 48 * 1024;
  constexpr std::int64_t most_stages = 8;
  std::int64_t bytes = 0;
  for (const BlockId block : blocks) bytes += residence.moves(block) ? residence.shared_bytes_of(block) : 0;
  return bytes == 0 ? 1
                    : static_cast<int>(std::bit_floor<std::uint64_t>(
                          std::clamp<std::int64_t>(comfortable_bytes / bytes, 2, most_stages)));
}

void allocate_scratch(Residence& residence, const std::map<BlockId, Need>& needs) {
  constexpr int alignment = 128;
  std::int64_t bytes = residence.spans_grid ? alignment : 0;  // for the count of thread blocks that have started
  for (auto& [block, placement] : residence.placements) {
    const bool has_no_home = residence.origins[block].block < 0;
    if (placement.storage == Storage::global && (has_no_home || needs_own_copy(residence, block, needs.at(block))))
      placement.storage = Storage::private_global;
    const bool is_mailbox = placement.storage == Storage::mailbox && residence.spans_grid;
    if (!is_mailbox && placement.storage != Storage::private_global) continue;
    // A mailbox has two buffers, and a tag beside each value.
    const int copies = is_mailbox ? 4 : residence.thread_blocks;
    placement.offset = static_cast<int>(bytes);
    bytes += ceil_div(static_cast<std::int64_t>(residence.blocks[block].bytes()) * copies, alignment) * alignment;
  }
  residence.scratch_bytes = bytes;
}

}  // namespace

bool allocate_shared_memory(Plan& plan, int bytes) {
  constexpr std::int64_t small_values = 256;
  std::map<BlockId, Need> needs = needs_of(plan);
  Residence& residence = *plan.residence;
  std::vector<BlockId> order;
  for (const auto& [block, placement] : residence.placements) {
    if (wants_room(residence, block, needs.at(block))) order.push_back(block);
  }
  residence.stages = stages_for(residence, order);
  for (const BlockId block : order) {
    Need& need = needs.at(block);
    Placement& placement = residence.placements.at(block);
    if (placement.is_persistent || placement.storage == Storage::mailbox || residence.moves(block))
      std::tie(need.first_phase, need.last_phase) = std::pair(0, for_ever);
    // With rows four words off a multiple of eight, a fragment's values lie in different banks.
    if (need.feeds_fragments && need.row > 4 && !residence.moves(block))
      std::tie(placement.row, placement.pitch) =
          std::pair(need.row, static_cast<int>(ceil_div(need.row - 4, 8)) * 8 + 4);
    need.bytes = residence.shared_bytes_of(block) * (residence.moves(block)         ? residence.stages
                                                     : placement.is_double_buffered ? 2
                                                                                    : 1);
  }
  // Mailboxes and the producer warp's blocks must get room. Then the small, which are most of the waits, those of
  // products, which read each value many times, and the rest largest first. A time loop's inputs can also be read where
  // they are.
  const auto must_fit = [&](BlockId block) {
    return residence.placements.at(block).is_double_buffered ||
           residence.placements.at(block).storage == Storage::mailbox;
  };
  std::ranges::stable_sort(order, {}, [&](BlockId block) {
    const Need& need = needs.at(block);
    const bool is_large = residence.blocks[block].size() > small_values;
    return std::tuple(residence.placements.at(block).storage != Storage::mailbox, !must_fit(block),
                      residence.moves(block), is_large, !need.feeds_fragments, need.is_only_streamed,
                      need.last_phase != for_ever, -need.bytes);
  });
  residence.shared_bytes = 0;
  bool fits = true;
  for (const BlockId block : order) {
    Need& need = needs.at(block);
    Placement& placement = residence.placements.at(block);
    if (const std::int64_t offset = find_room(need, needs); offset + need.bytes <= bytes) {
      if (placement.storage == Storage::global) placement.storage = Storage::shared;
      need.offset = placement.offset = static_cast<int>(offset);
      residence.shared_bytes = std::max(residence.shared_bytes, static_cast<int>(offset + need.bytes));
    } else {
      fits = fits && !must_fit(block);
      placement.storage = Storage::global;
      placement.row = placement.pitch = 1;
    }
  }
  allocate_scratch(residence, needs);
  return fits;
}

std::int64_t Residence::shared_bytes_of(BlockId block) const {
  constexpr int alignment = 16;
  constexpr int of_two_barriers = 16;
  const Placement& placement = placements.at(block);
  const std::int64_t values = placement.storage == Storage::shared_slots
                                  ? std::int64_t{placement.layout.slots()} * threads
                              : placement.is_sharded ? placement.shard_values
                                                     : blocks[block].size() / placement.row * placement.pitch;
  const std::int64_t bytes = values * static_cast<std::int64_t>(element_size(blocks[block].type));
  return ceil_div(placement.storage == Storage::mailbox ? of_two_barriers + 2 * bytes : bytes, alignment) * alignment;
}

}  // namespace ganglion::resident
