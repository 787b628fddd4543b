// What happens to a gradient before any optimiser sees it.
#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"

namespace ganglion::tasks {

// A gradient as a part of the norm of them all. A large one is first summed row by row.
struct NormPart {
  static constexpr int longest_whole = 256;

  BlockRef gradient;
  BlockRef row_squares;  // empty if it is small

  void execute(Commands& commands) const;
};

// A setting of 0 is off.
struct Regularization {
  float clip_norm = 0;
  float clip_value = 0;
  float l1 = 0;
  float l2 = 0;
  BlockRef squared_norm;
  BlockRef clip_factor;

  bool is_off() const { return clip_norm == 0 && clip_value == 0 && l1 == 0 && l2 == 0; }
  void measure(Commands& commands, std::span<const NormPart> parts) const;
  void apply(Commands& commands, const Flow& weight, bool is_penalized) const;
};

}  // namespace ganglion::tasks
