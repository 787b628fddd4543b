#include "engine/compiler/hazards.hpp"

#include <algorithm>

#include "engine/compiler/plan.hpp"

namespace ganglion {

int ThreadLayout::passes(int cluster_blocks) const {
  return static_cast<int>(ceil_div(ceil_div(rows, cluster_blocks), threads / lanes));
}

int ThreadLayout::terms() const { return static_cast<int>(ceil_div(columns, lanes)); }

SyncScope ThreadLayout::scope() const {
  if (threads == 1) return SyncScope::thread;
  return std::min(rows, threads / lanes) * lanes <= kernels::warp_lanes ? SyncScope::warp : SyncScope::workers;
}

MemoryAccess scattered_access(const Operand& operand, const ThreadLayout& layout) {
  return {.buffer = operand.block, .writes = operand.writes(), .scope = layout.scope(), .moves = operand.timed};
}

MemoryAccess slot_access(const Operand& operand, const ThreadLayout& layout) {
  MemoryAccess access = scattered_access(operand, layout);
  access.thread_of_value = {layout.threads,   layout.rows,      layout.lanes,
                            operand.stride(), operand.offset(), operand.timed};
  return access;
}

MemoryAccess access_of(const Command& command, const Operand& operand, const ThreadLayout& layout) {
  if (command.launch() == nullptr || operand.reach != Reach::own) return scattered_access(operand, layout);
  MemoryAccess access = command.is_by_element() ? slot_access(operand, layout) : scattered_access(operand, layout);
  // Value i of a line goes to thread i, whether the line is a row or a column, and however long it is.
  if (command.is_by_element() && (layout.rows == 1 || (layout.columns == 1 && operand.stride() == 1)))
    access.thread_of_value = {.threads = layout.threads, .offset = operand.offset(), .timed = operand.timed};
  if (layout.lanes <= kernels::warp_lanes) access.warp_of_row = {layout.threads, layout.rows, layout.lanes};
  return access;
}

Accesses accesses_of(const Command& command, const ThreadLayout& layout) {
  Accesses accesses;
  for (const Operand& operand : command.operands) accesses.push_back(access_of(command, operand, layout));
  return accesses;
}

SyncScope barrier_between(const MemoryAccess& earlier, const MemoryAccess& later) {
  if (earlier.buffer != later.buffer || (!earlier.writes && !later.writes)) return SyncScope::none;
  const SyncScope everyone = std::max(earlier.scope, later.scope);
  if (earlier.thread_of_value && earlier.thread_of_value == later.thread_of_value) return SyncScope::thread;
  if (earlier.warp_of_row && earlier.warp_of_row == later.warp_of_row) return std::min(everyone, SyncScope::warp);
  return everyone;
}

SyncScope barrier_between(const Accesses& earlier, const Accesses& later) {
  SyncScope barrier = SyncScope::none;
  for (const MemoryAccess& first : earlier) {
    for (const MemoryAccess& second : later) barrier = std::max(barrier, barrier_between(first, second));
  }
  return barrier;
}

HazardGraph find_hazards(std::span<const Accesses> commands) {
  HazardGraph graph{std::vector<std::vector<Hazard>>(commands.size()), std::vector<int>(commands.size())};
  for (int later = 0; later < std::ssize(commands); ++later) {
    for (int earlier = 0; earlier < later; ++earlier) {
      const SyncScope barrier = barrier_between(commands[earlier], commands[later]);
      if (barrier == SyncScope::none) continue;
      graph.hazards[earlier].push_back({later, barrier});
      graph.levels[later] = std::max(graph.levels[later], graph.levels[earlier] + (barrier > SyncScope::warp ? 1 : 0));
    }
  }
  return graph;
}

}  // namespace ganglion
