#include "engine/compiler/resident/thread_layout.hpp"

#include <algorithm>
#include <bit>

namespace ganglion::resident {
namespace {

using kernels::warp_lanes;

int power_of_two(std::int64_t least) { return static_cast<int>(std::bit_ceil<std::uint64_t>(least)); }

// The producer warp must sum as the workers would, so this asks only whether there is more than one thread.
int spare_lanes(std::int64_t rows, int threads) {
  return threads == 1 ? 1 : std::clamp(workers / power_of_two(std::min<std::int64_t>(rows, workers)), 1, warp_lanes);
}

}  // namespace

Method method_of(const Command& command, int threads) {
  if (command.body() != nullptr) return Method::nested;
  if (!command.is_product()) return command.is_by_element() ? Method::elements : Method::rows;
  if (threads == 1) return Method::result_by_result;
  if (command.rows == 1) return command.product().transpose_b ? Method::matrix_by_vector : Method::result_by_result;
  return command.work() <= std::int64_t{16} * workers ? Method::result_by_result : Method::fragments;
}

ThreadLayout element_layout(int rows, int columns, int threads) {
  const int most_lanes = std::max(std::min(warp_lanes, threads), threads / power_of_two(std::min(rows, threads)));
  return {rows, columns, std::min(power_of_two(std::min(columns, threads)), most_lanes), threads};
}

ThreadLayout thread_layout_of(const Command& command, int threads) {
  constexpr int least_terms = 8;  // fewer cost less than the shuffle that would share them
  switch (method_of(command, threads)) {
    case Method::rows: {
      int width = std::max(1, command.columns);
      for (const Operand& operand : command.operands) width = std::max(width, operand.width);
      const int lanes = std::min(power_of_two(std::min(width, warp_lanes)), spare_lanes(command.rows, threads));
      return {command.rows, width, lanes, threads};
    }
    case Method::matrix_by_vector: {
      const int depth = command.product().depth;
      return {command.columns, depth, power_of_two(std::min(depth, warp_lanes)), threads};
    }
    case Method::result_by_result: {
      const int results = command.rows * command.columns;
      const int depth = command.product().depth;
      const int useful = static_cast<int>(std::bit_floor<unsigned>(std::max(1, depth / least_terms)));
      return {results, depth, std::min(useful, spare_lanes(results, threads)), threads};
    }
    default: return element_layout(command.rows, command.columns, threads);
  }
}

bool is_by_slot(const Command& command, const Operand& operand, int threads) {
  if (command.is_by_element()) return operand.reach == Reach::own;
  if (method_of(command, threads) != Method::matrix_by_vector || &operand != &command.product().b) return false;
  const ThreadLayout layout = thread_layout_of(command, threads);
  return operand.covers_block && layout == element_layout(layout.rows, layout.columns, threads);
}

MemoryAccess team_access(const Command& command, const Operand& operand, int threads) {
  const Method method = method_of(command, threads);
  if (method == Method::nested || method == Method::fragments)
    return scattered_access(operand, ThreadLayout::whole_team(threads));
  const ThreadLayout layout = thread_layout_of(command, threads);
  return command.is_product() && is_by_slot(command, operand, threads) ? slot_access(operand, layout)
                                                                       : access_of(command, operand, layout);
}

Accesses team_accesses(const Command& command, int threads) {
  Accesses accesses;
  for (const Operand& operand : command.operands) accesses.push_back(team_access(command, operand, threads));
  return accesses;
}

}  // namespace ganglion::resident
