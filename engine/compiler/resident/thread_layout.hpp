// How the threads of a resident kernel share a command. The order of its sums depends on the command's shape alone.
#pragma once

#include "engine/ir/command.hpp"
#include "kernels/core/team.hpp"

namespace ganglion::resident {

constexpr int workers = kernels::block_threads;
constexpr int fetchers = kernels::warp_lanes;

// `lanes` neighbouring threads take each row. A thread's elements are its slots: some terms in each of some passes.
struct Spread {
  int rows;
  int columns;
  int lanes;
  int threads;

  int passes(int ranks = 1) const;
  int terms() const;
  int slots(int ranks = 1) const { return passes(ranks) * terms(); }
  int busy_threads() const;

  bool operator==(const Spread&) const = default;
};

enum class Method {
  elements,
  rows,
  matrix_by_vector,  // the threads share the matrix as an element command would, so it can stay in their registers
  result_by_result,
  fragments,  // each warp takes tiles of 16 × 8 results
  nested,
};

Method method_of(const Command& command, int threads);

// Of its elements or rows, of the matrix, or of the results as rows and their terms as columns.
Spread spread_of(const Command& command, int threads);
Spread element_spread(int rows, int columns, int threads);

// Whether each value of the operand is touched only by the thread whose slot it is.
bool is_by_slot(const Command& command, const Operand& operand, int threads);

// What must stand between two commands.
enum class Wait { nothing, order, warp, block };
Wait wait_between(const Command& earlier, const Command& later, int threads);

}  // namespace ganglion::resident
