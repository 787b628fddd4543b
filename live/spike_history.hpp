// The spikes of a block's latest steps, in bounded memory. A copy shares most of them, so a snapshot costs little.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <tuple>

#include "engine/runtime/tracker.hpp"

namespace ganglion::live {

class SpikeHistory {
 public:
  // 32 MB, which take about 20 ms to draw. Beyond that the oldest steps go.
  static constexpr std::int64_t most_spikes = 4'000'000;

  // Of the trace's block at `place`. It keeps the last `window` steps, and starts afresh after a gap or a change of
  // shape.
  void add(const Trace& trace, std::size_t place, const Shape& shape, std::int64_t window);

  // It holds every spike from the one to the other.
  std::int64_t first_step() const { return first_step_; }
  std::int64_t last_step() const { return last_step_; }
  const Shape& shape() const { return shape_; }
  std::size_t bytes() const { return count_ * sizeof(Spike); }

  // Whether the block may have held a value other than 0 or 1 in those steps.
  bool is_spoiled() const { return last_spoiled_step_ >= first_step_; }

  // Calls `visit(step, index)` for the spikes from `first_step` on, in their order.
  template <class Visit>
  void visit_from(std::int64_t first_step, const Visit& visit) const {
    const auto visit_part = [&](const Part& part) {
      for (const Spike& spike : from_step(part.spikes, first_step - part.first_step))
        visit(part.first_step + spike.step, spike.index);
    };
    for (const std::shared_ptr<const Part>& part : full_) visit_part(*part);
    visit_part(open_);
  }

  // For sending it to another machine.
  struct Part {
    std::int64_t first_step = 0;
    std::vector<Spike> spikes;
  };
  auto fields() { return std::tie(shape_, first_step_, last_step_, last_spoiled_step_, count_, full_, open_); }
  bool is_sound() const;

 private:
  static std::span<const Spike> from_step(std::span<const Spike> spikes, std::int64_t step);
  void drop_old_parts();

  Shape shape_;
  std::int64_t first_step_ = 1;
  std::int64_t last_step_ = 0;
  std::int64_t last_spoiled_step_ = 0;
  std::int64_t count_ = 0;
  std::deque<std::shared_ptr<const Part>> full_;
  Part open_;
};

}  // namespace ganglion::live
