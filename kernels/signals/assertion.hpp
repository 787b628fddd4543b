#pragma once

#include "kernels/core/control.hpp"

namespace ganglion::kernels {

// Notes the first run, counted from 1, in which a value is not raised.
struct Check {
  In<> input;
  InOut<Long> runs;
  InOut<Long> failed_run;
  int after;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float failures = team.sum(columns, [&](int i) { return is_raised(input(row, i)) ? 0.0F : 1.0F; });
    team.once([&] {
      const Long run = ++runs(row, 0);
      if (failures > 0 && run > after && failed_run(row, 0) == 0) failed_run(row, 0) = run;
    });
  }
};
GANGLION_KERNEL(Check)

}  // namespace ganglion::kernels
