#pragma once

#include "kernels/core/control.hpp"
#include "kernels/math/doubles.hpp"

namespace ganglion::kernels {

struct Pid {
  In<> error;
  Table<> reset;  // may be empty
  One<Long> runs;
  InOut<> last;
  InOut<> accumulated;
  InOut<> accumulated_residual;
  Out<> output;
  int reset_stride;
  float proportional;
  float integral;
  float derivative;
  float interval;
  float limit;

  GANGLION_INLINE void operator()(int row, int column) const {
    const bool fresh = *runs == 0 || (reset && is_raised(reset[row * reset_stride]));
    const float now = error(row, column);
    const CompensatedSum total{accumulated(row, column), accumulated_residual(row, column)};
    const double sum = (fresh ? 0 : total.value()) + static_cast<double>(integral) * now * interval;
    const float bounded = total.set(sum > limit ? limit : sum < -limit ? -limit : sum);
    const float change = fresh ? 0 : now - last(row, column);
    output(row, column) =
        at_most(at_least(proportional * now + bounded + derivative * change / interval, -limit), limit);
    last(row, column) = now;
  }
};
GANGLION_KERNEL(Pid)

}  // namespace ganglion::kernels
