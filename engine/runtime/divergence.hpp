// Stops a run whose loss, weights or equations have blown up, and finds where that began. It keeps a copy of a recent
// good state, from which the run repeats exactly, so that the steps themselves need no checks.
#pragma once

#include <chrono>

#include "base/error.hpp"
#include "engine/runtime/devices/memory.hpp"
#include "engine/runtime/tracker.hpp"

namespace ganglion {

// Unlike after any other Halt, the state is not worth saving.
class Diverged : public Halt {
 public:
  using Halt::Halt;
};

// A NaN in any other loss reaches the weights, and is found there.
std::vector<std::string> losses_to_track(const Model& model);

class DivergenceGuard {
 public:
  struct Subject {
    const Model& model;
    Device& device;
    Memory& memory;
    Program program;                                // of a step, without the tracker
    std::function<void(std::int64_t steps)> rerun;  // which must tell nobody
    int members;                                    // of its population, which all take their turn
  };

  explicit DivergenceGuard(Subject subject);

  // Before steps, and again after anything else has changed a block.
  void arm(std::int64_t steps_done);
  void disarm() { is_armed_ = false; }

  // After steps. It looks at the tracked losses, and at the weights as often as costs next to nothing.
  void check(const Trace& trace, const std::vector<BlockId>& tracked);

  // Throws Diverged unless they are finite. If it has stopped for that already, it returns false.
  bool check_weights(std::int64_t steps_done);

 private:
  using Clock = std::chrono::steady_clock;

  struct State {
    std::int64_t steps = 0;
    std::map<BlockId, Array> values;  // without the blocks that were still as they start
  };

  void renew_copy(std::int64_t steps_done);
  State capture(std::int64_t steps) const;
  void restore(const State& state) const;
  std::optional<BlockId> find_bad_block() const;
  std::optional<std::string> retrace(std::int64_t last_step);
  [[noreturn]] void stop(BlockId bad, std::int64_t by_step, std::int64_t steps_done);

  Subject subject_;
  std::vector<BlockId> carried_;
  std::vector<BlockId> guarded_;  // the weights that a step changes, and the state that must stay finite
  std::set<BlockId> losses_;
  bool reads_the_host_ = false;
  bool can_copy_ = true;
  bool is_armed_ = false;
  bool has_stopped_ = false;  // and nothing has been finite since
  std::optional<State> good_;
  Clock::time_point next_check_;
  Clock::duration pause_ = std::chrono::milliseconds(1);
};

}  // namespace ganglion
