// A kernel that makes a factor times a line in each row, and the scaled subtraction of its result, in one pass. They
// round as they would apart, so it changes no result whether the values in between are observed.
#pragma once

#include <algorithm>
#include <cstring>

#include "engine/ir/kernel_info.hpp"
#include "kernels/core/kernel.hpp"
#include "kernels/core/short_row.hpp"

namespace ganglion::cpu {

template <class Kernel>
struct ScaledLinesLoops {
  GANGLION_INLINE static void run(const std::byte* arguments, Region region) {
    Kernel kernel;
    ScaledTarget target{};
    std::memcpy(&kernel, arguments, sizeof kernel);
    std::memcpy(&target, arguments + sizeof kernel, sizeof target);
    const int width = region.end_column - region.first_column;
    const auto by_rows = [&](auto shape) { loop(kernel, target, region, shape); };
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
  GANGLION_INLINE static void loop(const Kernel& kernel, ScaledTarget target, Region region, Row shape) {
    const float scale = *target.scale;
    for (std::ptrdiff_t row = region.first_row; row < region.end_row;) {
      const kernels::ScaledLines run = kernel.lines_from(static_cast<int>(row));
      for (const int end = std::min(run.end_row, region.end_row); row < end; ++row) {
        const float factor = run.factors[row];
        const float* line = run.lines + row * run.step + region.first_column;
        float* values = target.rows + row * target.stride + region.first_column;
        shape.assign(values, [&](std::ptrdiff_t k) { return values[k] - scale * (factor * line[k]); });
      }
    }
  }
};

}  // namespace ganglion::cpu
