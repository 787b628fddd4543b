#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

enum class Reduction { sum, mean, max, min, norm, argmax };

struct ReduceRows {
  In<> input;
  Out<> output;
  Reduction reduction;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float result = value(team, row, columns);
    team.once([&] { output(row, 0) = result; });
  }

  GANGLION_INLINE float value(Team team, int row, int columns) const {
    if (reduction == Reduction::norm)
      return sqrtf(team.sum(columns, [&](int i) { return input(row, i) * input(row, i); }));
    if (reduction == Reduction::sum || reduction == Reduction::mean) {
      return team.sum(columns, [&](int i) { return input(row, i); }) /
             (reduction == Reduction::mean ? static_cast<float>(columns) : 1);
    }
    if (team.sum(columns, [&](int i) { return is_nan(input(row, i)) ? 1.0F : 0.0F; }) > 0) return not_a_number();
    const float side = reduction == Reduction::min ? -1.0F : 1.0F;
    const float top = team.max(columns, [&](int i) { return side * input(row, i); });
    const float first =
        -team.max(columns, [&](int i) { return side * input(row, i) == top ? -static_cast<float>(i) : lowest_float; });
    // No value is the top if all are infinitely low.
    const int index = first < static_cast<float>(columns) ? static_cast<int>(first) : 0;
    return reduction == Reduction::argmax ? static_cast<float>(index) : input(row, index);
  }

  template <class Tracer>
  GANGLION_INLINE void trace(Tracer& tracer) const {
    if (reduction == Reduction::sum) tracer.store_sum_of_row(output, tracer.load(input));
    if (reduction == Reduction::max) tracer.store_max_of_row(output, tracer.load(input));
  }

  GANGLION_INLINE Reducer reducer() const {
    if (reduction == Reduction::sum) return Reducer::sum;
    return reduction == Reduction::max      ? Reducer::max
           : reduction == Reduction::argmax ? Reducer::argmax
                                            : Reducer::other;
  }
};
GANGLION_KERNEL(ReduceRows, Traceable, ReducesRows<&ReduceRows::input, &ReduceRows::output, &ReduceRows::reducer>)

// Equal extremes share the gradient, and a norm of zero has none.
struct ReduceRowsBackward {
  In<> input;
  In<> output;
  In<> output_delta;
  Sum<> input_delta;
  Reduction reduction;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float result = output(row, 0);
    const bool is_extreme = reduction == Reduction::max || reduction == Reduction::min;
    const auto part = [&](int i) {
      return is_extreme ? (input(row, i) == result ? 1.0F : 0.0F) : reduction == Reduction::norm ? input(row, i) : 1;
    };
    const float whole = is_extreme                     ? team.sum(columns, part)
                        : reduction == Reduction::norm ? result
                        : reduction == Reduction::mean ? static_cast<float>(columns)
                                                       : 1;
    team.each(columns,
              [&](int i) { input_delta.add(row, i, whole == 0 ? 0 : output_delta(row, 0) * part(i) / whole); });
  }
};
GANGLION_KERNEL(ReduceRowsBackward)

}  // namespace ganglion::kernels
