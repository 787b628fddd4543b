#include "engine/cpu/time_loop.hpp"

#include <algorithm>
#include <limits>

namespace ganglion::cpu {
namespace {

constexpr int least_rows = 4;  // of a piece; with fewer, a product waits for its weights

}  // namespace

bool TimeLoop::suits(const Job& job) {
  constexpr int least_rows_to_repay_packing = 64;
  if (!job.keeps_rows_apart || job.inner.empty()) return false;
  const std::int64_t rows = job.inner.front().front().rows();
  return rows >= least_rows && rows * job.commands.front().repeat()->count >= least_rows_to_repay_packing;
}

TimeLoop::TimeLoop(const Job& job, int threads, Workspace& workspace, PackedOperands& packed, const Shifts& shifts)
    : rows_(job.inner.front().front().rows()),
      piece_rows_(std::max(least_rows, static_cast<int>(ceil_div(rows_, threads)))) {
  const Repeat& repeat = *job.commands.front().repeat();
  for (int turn = 0; turn < repeat.count; ++turn) {
    for (const Phase& phase : job.inner) {
      for (const Job& inner : phase) {
        jobs_.emplace_back(inner, Region{0, piece_rows_, 0, inner.columns()}, workspace, repeat.shifts_at(turn, shifts))
            .use_packed(packed, weights_);
      }
    }
  }
}

void TimeLoop::pack_weights() {
  for (PackedOperands::Copy* copy : weights_) copy->refresh();
}

// The next time step is not prefetched, since that costs about what it hides (Zen 3).
void TimeLoop::run(int piece) const {
  const int first = piece * piece_rows_;
  for (const BoundJob& job : jobs_)
    job.run({first, std::min(rows_, first + piece_rows_), 0, std::numeric_limits<int>::max()});
}

}  // namespace ganglion::cpu
