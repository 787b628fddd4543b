#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

enum class SoftmaxForm { plain, logarithm, count };

struct Softmax {
  In<> input;
  Out<> output;
  SoftmaxForm kind;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float top = team.max(columns, [&](int i) { return input(row, i); });
    const auto below_top = [&](int i) { return input(row, i) == top ? 0 : input(row, i) - top; };  // it may be infinite
    const float total = team.sum(columns, [&](int i) { return expf(below_top(i)); });
    if (kind == SoftmaxForm::logarithm) {
      const float log_total = logf(total);
      team.each(columns, [&](int i) { output(row, i) = below_top(i) - log_total; });
    } else {
      team.each(columns, [&](int i) { output(row, i) = expf(below_top(i)) / total; });
    }
  }
};
GANGLION_KERNEL(Softmax, SwitchesOn<&Softmax::kind>)

struct SoftmaxBackward {
  In<> output;
  In<> output_delta;
  Sum<> input_delta;
  SoftmaxForm kind;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    if (kind == SoftmaxForm::logarithm) {
      const float total = team.sum(columns, [&](int i) { return output_delta(row, i); });
      team.each(columns, [&](int i) { input_delta.add(row, i, output_delta(row, i) - expf(output(row, i)) * total); });
    } else {
      const float total = team.sum(columns, [&](int i) { return output_delta(row, i) * output(row, i); });
      team.each(columns, [&](int i) { input_delta.add(row, i, output(row, i) * (output_delta(row, i) - total)); });
    }
  }
};
GANGLION_KERNEL(SoftmaxBackward, SwitchesOn<&SoftmaxBackward::kind>)

}  // namespace ganglion::kernels
