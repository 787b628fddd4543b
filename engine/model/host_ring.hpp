// Nodes that exchange rows with the host through a ring on the device, between launches, so that no step waits.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "engine/model/block.hpp"

namespace ganglion {

using Printer = std::function<void(std::string_view)>;

// A source fills whole rows and returns how many, none only at its end. A sink takes them, and its result is ignored.
using HostStream = std::function<std::int64_t(std::span<float> rows)>;

struct HostRing {
  enum class Direction { source, sink };

  Direction direction;
  BlockRef ring;   // [capacity, width]
  BlockRef count;  // the rows that steps have taken or given
  std::int64_t rows_of_a_step;
  bool may_need_fewer;

  // Called before the first step, with the rows that earlier runs dealt with.
  std::function<HostStream(std::int64_t rows_done, const Printer& print)> open;
};

}  // namespace ganglion
