// A gradient that is a factor times a line in each row, and the Descend that follows it, in one pass. They round as
// they would apart, so it changes no result whether the gradient is observed.
#pragma once

#include <algorithm>
#include <cstring>

#include "engine/ir/kernel_info.hpp"
#include "kernels/core/kernel.hpp"
#include "kernels/core/short_row.hpp"

namespace ganglion::cpu {

template <class Kernel>
struct DescentLoops {
  GANGLION_INLINE static void run(const std::byte* arguments, Region region) {
    Kernel kernel;
    Descent descent{};
    std::memcpy(&kernel, arguments, sizeof kernel);
    std::memcpy(&descent, arguments + sizeof kernel, sizeof descent);
    const int width = region.end_column - region.first_column;
    const auto by_rows = [&](auto shape) { loop(kernel, descent, region, shape); };
    if (!kernels::as_short_row(width, by_rows)) by_rows(AnyRow{width});
  }

 private:
  struct AnyRow {
    int width;

    template <class Value>
    GANGLION_INLINE void assign(float* to, Value value) const {
#pragma omp simd
      for (int k = 0; k < width; ++k) to[k] = value(k);
    }
  };

  template <class Row>
  GANGLION_INLINE static void loop(const Kernel& kernel, Descent descent, Region region, Row shape) {
    const float rate = *descent.rate;
    for (std::ptrdiff_t row = region.first_row; row < region.end_row;) {
      const kernels::ScaledLines run = kernel.lines_from(static_cast<int>(row));
      for (const int end = std::min(run.end_row, region.end_row); row < end; ++row) {
        const float factor = run.factors[row];
        const float* line = run.lines + row * run.step + region.first_column;
        float* weights = descent.weights + row * descent.stride + region.first_column;
        shape.assign(weights, [&](std::ptrdiff_t k) { return weights[k] - rate * (factor * line[k]); });
      }
    }
  }
};

}  // namespace ganglion::cpu
