// A loop over time steps whose rows are independent. Each thread takes its rows through all of them without a barrier
// with the others, and the weights are laid out for the product once for the whole loop.
#pragma once

#include <deque>

#include "engine/cpu/bound_job.hpp"

namespace ganglion::cpu {

class TimeLoop {
 public:
  // By shapes alone, since it decides the order of sums.
  static bool suits(const Job& job);

  TimeLoop(const Job& job, int threads, Workspace& workspace, PackedOperands& packed, const Shifts& shifts);

  int pieces() const { return static_cast<int>(ceil_div(rows_, piece_rows_)); }

  // Before the pieces, at every step.
  void pack_weights();
  void run(int piece) const;

 private:
  int rows_;
  int piece_rows_;
  std::set<PackedOperands::Copy*> weights_;
  std::deque<BoundJob> jobs_;  // of every turn
};

}  // namespace ganglion::cpu
