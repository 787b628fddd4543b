#include "engine/compiler/resident/thread_layout.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/compiler/plan.hpp"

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
  if (command.reduce() != nullptr) return Method::reduction;
  if (!command.is_product()) return command.is_by_element() ? Method::elements : Method::rows;
  if (threads == 1 || command.rows == 1) return Method::result_by_result;
  return command.work() <= std::int64_t{16} * workers ? Method::result_by_result : Method::fragments;
}

ThreadLayout element_layout(int rows, int columns, int threads, Sharding sharding) {
  if (sharding.by_columns) std::swap(rows, columns);
  const std::int64_t share = std::min<std::int64_t>(ceil_div(rows, sharding.shards), threads);
  const int most_lanes = std::max(std::min(warp_lanes, threads), threads / power_of_two(share));
  const int lanes = std::min(power_of_two(std::min(columns, threads)), most_lanes);
  return {rows, columns, lanes, threads, sharding.shards, sharding.by_columns};
}

bool reduces_over_lanes(const Command& command) { return command.reduce()->of_columns == command.sharding.by_columns; }

int partials_of(const Command& command, int threads) {
  const int lanes = std::max(thread_layout_of(command, threads).lanes, warp_lanes);
  return reduces_over_lanes(command) ? lanes / warp_lanes : threads / lanes;
}

ThreadLayout thread_layout_of(const Command& command, int threads) {
  constexpr int least_terms = 8;              // fewer cost less than the shuffle that would share them
  constexpr int longest_row_of_a_warp = 512;  // up to here, more warps do not win back the barrier between them
  const int shards = command.sharding.shards;
  switch (method_of(command, threads)) {
    case Method::rows: {
      int width = std::max(1, command.columns);
      for (const Operand& operand : command.operands) width = std::max(width, operand.width);
      const int lanes =
          std::min(power_of_two(std::min(width, warp_lanes)), spare_lanes(ceil_div(command.rows, shards), threads));
      return {command.rows, width, lanes, threads, shards};
    }
    case Method::reduction: {
      ThreadLayout layout = element_layout(command.rows, command.columns, threads, command.sharding);
      if (shards == 1 && reduces_over_lanes(command) && layout.columns <= longest_row_of_a_warp)
        layout.lanes = std::min(layout.lanes, warp_lanes);
      // Nothing else shares the layout of a matrix's own copy. With about 16 terms for a lane it needs few shuffles.
      if (command.operands.front().is_strided && reduces_over_lanes(command)) {
        const int least = threads / power_of_two(std::min(layout.share(), threads));
        layout.lanes = std::min(layout.lanes, std::max(least, power_of_two(ceil_div(layout.columns, 16))));
      }
      return layout;
    }
    case Method::result_by_result: {
      const int results = command.rows * command.columns;
      const int depth = command.product().depth;
      const int useful = static_cast<int>(std::bit_floor<unsigned>(std::max(1, depth / least_terms)));
      return {results, depth, std::min(useful, spare_lanes(results, threads)), threads};
    }
    default: return element_layout(command.rows, command.columns, threads, command.sharding);
  }
}

bool is_elementwise(const Command& command, const Operand& operand) {
  if (!command.is_by_element()) return false;
  const std::vector<Field>& fields = command.launch()->kernel->fields;
  return operand.reach == Reach::own ||
         std::ranges::find(fields, operand.position, &Field::position)->reach == Reach::own;
}

bool is_by_slot(const Command& command, const Operand& operand) {
  return (command.is_by_element() || command.reduce() != nullptr) && operand.reach == Reach::own;
}

MemoryAccess team_access(const Command& command, const Operand& operand, int threads) {
  const Method method = method_of(command, threads);
  if (method == Method::nested || method == Method::fragments)
    return scattered_access(operand, ThreadLayout::whole_team(threads));
  const ThreadLayout layout = thread_layout_of(command, threads);
  // Every warp stores a partial result, even one that has no terms.
  if (method == Method::reduction && operand.writes() && !reduces_over_lanes(command))
    return scattered_access(operand, ThreadLayout::whole_team(threads));
  // A Reduce gives its terms to the threads that an element command would.
  const bool is_terms = method == Method::reduction && is_by_slot(command, operand);
  return is_terms ? element_access(operand, layout) : access_of(command, operand, layout);
}

Accesses team_accesses(const Command& command, int threads) {
  Accesses accesses;
  for (const Operand& operand : command.operands) accesses.push_back(team_access(command, operand, threads));
  return accesses;
}

}  // namespace ganglion::resident
