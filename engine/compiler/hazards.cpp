#include "engine/compiler/hazards.hpp"

#include <algorithm>

#include "engine/compiler/plan.hpp"

namespace ganglion {
namespace {

int sharded_share(const ThreadLayout& layout) { return layout.shards > 1 ? layout.share() : 0; }

MemoryAccess row_access(const Operand& operand, const ThreadLayout& layout) {
  MemoryAccess access = scattered_access(operand, layout);
  if (layout.lanes <= kernels::warp_lanes && !layout.is_transposed)
    access.warp_of_row = {
        .threads = layout.threads, .rows = layout.rows, .lanes = layout.lanes, .share = sharded_share(layout)};
  return access;
}

}  // namespace

int ThreadLayout::share() const { return static_cast<int>(ceil_div(rows, shards)); }

int ThreadLayout::passes() const { return static_cast<int>(ceil_div(share(), threads / lanes)); }

int ThreadLayout::terms() const { return static_cast<int>(ceil_div(columns, lanes)); }

SyncScope ThreadLayout::scope() const {
  if (threads == 1) return SyncScope::thread;
  return std::min(share(), threads / lanes) * lanes <= kernels::warp_lanes ? SyncScope::warp : SyncScope::workers;
}

MemoryAccess scattered_access(const Operand& operand, const ThreadLayout& layout) {
  return {.buffer = operand.block, .writes = operand.writes(), .scope = layout.scope(), .moves = operand.timed};
}

MemoryAccess element_access(const Operand& operand, const ThreadLayout& layout) {
  MemoryAccess access = row_access(operand, layout);
  Owners owners{
      .threads = layout.threads, .offset = operand.offset(), .timed = operand.timed, .share = sharded_share(layout)};
  // Value i of a line goes to thread i, whether the line is a row or a column, and however long it is.
  const bool is_row = layout.rows == 1 && layout.lanes >= std::min(layout.columns, layout.threads);
  if (!is_row && (layout.columns > 1 || (operand.stride() != 1 && !layout.is_transposed))) {
    owners.rows = layout.rows;
    owners.lanes = layout.lanes;
    owners.stride = operand.stride();
    owners.is_transposed = layout.is_transposed;
  }
  access.thread_of_value = owners;
  return access;
}

MemoryAccess access_of(const Command& command, const Operand& operand, const ThreadLayout& layout) {
  if (command.launch() == nullptr || operand.reach != Reach::own) return scattered_access(operand, layout);
  return command.is_by_element() ? element_access(operand, layout) : row_access(operand, layout);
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
