#include "engine/compiler/resident/thread_layout.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

#include "engine/compiler/plan.hpp"

namespace ganglion::resident {
namespace {

using kernels::warp_lanes;

int power_of_two(std::int64_t least) { return static_cast<int>(std::bit_ceil<std::uint64_t>(least)); }

// The fetchers must sum as the workers would, so this asks only whether there is more than one thread.
int spare_lanes(std::int64_t rows, int threads) {
  return threads == 1 ? 1 : std::clamp(workers / power_of_two(std::min<std::int64_t>(rows, workers)), 1, warp_lanes);
}

// A column of values goes to the same threads as a row of them.
auto owners(const Command& command, const Operand& operand, int threads) {
  const Spread spread = spread_of(command, threads);
  const bool is_line = spread.rows == 1 || (spread.columns == 1 && operand.stride() == 1);
  if (command.is_product() || !is_line) return std::tuple(spread.rows, spread.lanes, operand.stride());
  return std::tuple(0, 0, 0);
}

Wait wait_for_block(const Command& earlier, const Operand& first, const Command& later, const Operand& second,
                    int threads) {
  if (threads == 1) return Wait::order;
  if (earlier.body() != nullptr || later.body() != nullptr) return Wait::block;
  if (is_by_slot(earlier, first, threads) && is_by_slot(later, second, threads) && first.offset() == second.offset() &&
      first.timed == second.timed && owners(earlier, first, threads) == owners(later, second, threads))
    return Wait::order;
  if (method_of(earlier, threads) == Method::fragments || method_of(later, threads) == Method::fragments)
    return Wait::block;
  const Spread a = spread_of(earlier, threads);
  const Spread b = spread_of(later, threads);
  const bool in_one_warp = a.busy_threads() <= warp_lanes && b.busy_threads() <= warp_lanes;
  const bool in_own_rows = earlier.launch() != nullptr && later.launch() != nullptr && first.reach == Reach::own &&
                           second.reach == Reach::own && a.rows == b.rows && a.lanes == b.lanes &&
                           a.lanes <= warp_lanes;
  return in_one_warp || in_own_rows ? Wait::warp : Wait::block;
}

}  // namespace

int Spread::passes(int ranks) const { return static_cast<int>(ceil_div(ceil_div(rows, ranks), threads / lanes)); }
int Spread::terms() const { return static_cast<int>(ceil_div(columns, lanes)); }
int Spread::busy_threads() const { return std::min(rows, threads / lanes) * lanes; }

Method method_of(const Command& command, int threads) {
  if (command.body() != nullptr) return Method::nested;
  if (!command.is_product()) return command.is_by_element() ? Method::elements : Method::rows;
  if (threads == 1) return Method::result_by_result;
  if (command.rows == 1) return command.product().transpose_b ? Method::matrix_by_vector : Method::result_by_result;
  return command.work() <= std::int64_t{16} * workers ? Method::result_by_result : Method::fragments;
}

Spread element_spread(int rows, int columns, int threads) {
  const int most_lanes = std::max(std::min(warp_lanes, threads), threads / power_of_two(std::min(rows, threads)));
  return {rows, columns, std::min(power_of_two(std::min(columns, threads)), most_lanes), threads};
}

Spread spread_of(const Command& command, int threads) {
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
    default: return element_spread(command.rows, command.columns, threads);
  }
}

bool is_by_slot(const Command& command, const Operand& operand, int threads) {
  if (command.is_by_element()) return operand.reach == Reach::own;
  if (method_of(command, threads) != Method::matrix_by_vector || &operand != &command.product().b) return false;
  const Spread spread = spread_of(command, threads);
  return operand.covers_block && spread == element_spread(spread.rows, spread.columns, threads);
}

Wait wait_between(const Command& earlier, const Command& later, int threads) {
  Wait wait = Wait::nothing;
  for (const Operand& first : earlier.operands) {
    for (const Operand& second : later.operands) {
      if (first.block == second.block && (first.writes() || second.writes()))
        wait = std::max(wait, wait_for_block(earlier, first, later, second, threads));
    }
  }
  return wait;
}

}  // namespace ganglion::resident
