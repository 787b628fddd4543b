// Blocks that are needed at different levels of a step share their room.
#include <algorithm>
#include <limits>
#include <tuple>

#include "engine/compiler/plan.hpp"
#include "engine/compiler/resident/steps.hpp"

namespace ganglion::resident {
namespace {

constexpr int for_ever = std::numeric_limits<int>::max();

struct Need {
  int first_level = for_ever;
  int last_level = 0;
  bool is_only_a_table = true;
  bool feeds_fragments = false;
  int row = 0;  // -1 unless every use agrees on it
  std::int64_t offset = -1;
  std::int64_t bytes = 0;
};

void note_uses(const Bundle& bundle, int first_level, int last_level, std::map<BlockId, Need>& needs) {
  const auto note = [&](BlockId block, int row) -> Need& {
    Need& need = needs[block];
    need.first_level = std::min(need.first_level, first_level);
    need.last_level = std::max(need.last_level, last_level);
    need.row = need.row == 0 || need.row == row ? row : -1;
    return need;
  };
  if (const Branch* branch = bundle.first().branch()) note(branch->signal, -1);
  if (const Repeat* repeat = bundle.first().repeat()) {
    for (const auto& [block, shift] : repeat->shifts) note(block, -1);
  }
  for (const Level& level : bundle.inner) {
    for (const Bundle& inner : level) note_uses(inner, first_level, last_level, needs);
  }
  if (bundle.first().body() != nullptr) return;
  for (const Command& command : bundle.commands) {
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
    if (other.offset >= 0 && other.first_level <= need.last_level && need.first_level <= other.last_level)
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

void share_out_memory(Residence& residence, const std::vector<Block>& blocks, int bytes) {
  // A step touches little of a longer table, and each launch would copy all of it.
  constexpr std::int64_t longest_table = 2048;
  constexpr std::int64_t small_values = 256;
  std::map<BlockId, Need> needs;
  for (int level = 0; level < std::ssize(residence.levels); ++level) {
    for (const Bundle& bundle : residence.levels[level]) note_uses(bundle, level, level, needs);
  }
  for (const std::vector<Level>* part : {&residence.ahead, &residence.behind})
    for_each_bundle(*part, [&](const Bundle& bundle) { note_uses(bundle, 0, for_ever, needs); });

  std::vector<BlockId> order;
  for (auto& [block, home] : residence.homes) {
    Need& need = needs.at(block);
    const bool is_table = need.is_only_a_table && blocks[block].size() > longest_table && !home.is_doubled;
    if (home.place != Place::global || is_table) continue;
    if (home.is_lasting) std::tie(need.first_level, need.last_level) = std::pair(0, for_ever);
    // With rows four words off a multiple of eight, a fragment's values lie in different banks.
    if (need.feeds_fragments && need.row > 4)
      std::tie(home.row, home.pitch) = std::pair(need.row, static_cast<int>(ceil_div(need.row - 4, 8)) * 8 + 4);
    need.bytes = shared_bytes_of(blocks[block], home) * (home.is_doubled ? 2 : 1);
    order.push_back(block);
  }
  // The fetchers' blocks must get room. Then the small, which are most of the waits, and the rest largest first.
  std::ranges::stable_sort(order, {}, [&](BlockId block) {
    const Need& need = needs.at(block);
    return std::tuple(!residence.homes.at(block).is_doubled,
                      need.last_level != for_ever && blocks[block].size() > small_values,
                      blocks[block].size() > small_values, -need.bytes);
  });
  residence.shared_bytes = 0;
  for (const BlockId block : order) {
    Need& need = needs.at(block);
    Home& home = residence.homes.at(block);
    if (const std::int64_t offset = find_room(need, needs); offset + need.bytes <= bytes) {
      home.place = Place::shared;
      need.offset = home.offset = static_cast<int>(offset);
      residence.shared_bytes = std::max(residence.shared_bytes, static_cast<int>(offset + need.bytes));
    } else {
      home.row = home.pitch = 1;
    }
  }
}

std::int64_t shared_bytes_of(const Block& block, const Home& home) {
  constexpr int alignment = 16;
  return ceil_div(static_cast<std::int64_t>(block.bytes()) / home.row * home.pitch, alignment) * alignment;
}

}  // namespace ganglion::resident
