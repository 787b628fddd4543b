// A step's first phase usually just fetches a batch and sets the rate. Run during the step before, it costs no time.
#include <algorithm>

#include "engine/compiler/passes/passes.hpp"

namespace ganglion {

std::optional<Overlap> find_overlap(const std::vector<Phase>& phases, const std::vector<Block>& blocks,
                                    const BlockSet& carried) {
  // A step that moves more than this is too long for one phase to matter.
  constexpr std::size_t most_doubled_bytes = std::size_t{16} << 20U;
  const auto has_body = [](const Job& job) { return job.commands.front().body() != nullptr; };
  if (phases.size() < 2 || std::ranges::any_of(phases[0], has_body)) return std::nullopt;

  std::set<BlockId> read;
  std::set<BlockId> written;
  for_each_operand(phases[0],
                   [&](const Operand& operand) { (operand.writes() ? written : read).insert(operand.block); });
  std::set<BlockId> renewed;
  for_each_operand(phases[0], [&](const Operand& operand) {
    if (operand.replaces_block() && !carried.contains(operand.block)) renewed.insert(operand.block);
  });

  // The earliest phase from which on nothing conflicts.
  std::optional<Overlap> best;
  std::set<BlockId> doubled;
  std::size_t doubled_bytes = 0;
  for (std::size_t phase = phases.size() - 1; phase > 0; --phase) {
    bool conflict = false;
    for_each_operand(phases[phase], [&](const Operand& operand) {
      if (renewed.contains(operand.block)) {
        if (doubled.insert(operand.block).second) doubled_bytes += blocks[operand.block].bytes();
      } else if (written.contains(operand.block) || (operand.writes() && read.contains(operand.block))) {
        conflict = true;
      }
    });
    if (conflict || doubled_bytes > most_doubled_bytes) break;
    best = Overlap{phase, doubled};
  }
  return best;
}

}  // namespace ganglion
