// x + sin²(frequency × x) / frequency. Each body runs on the CPU and on the GPU.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

struct Snake {
  In<> input;
  Out<> output;
  float frequency;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float wave = sinf(frequency * input(row, column));
    output(row, column) = input(row, column) + wave * wave / frequency;
  }
};
GANGLION_KERNEL(Snake)

struct SnakeBackward {
  In<> input;
  In<> output_delta;
  Sum<> input_delta;
  float frequency;

  GANGLION_INLINE void operator()(int row, int column) const {
    input_delta.add(row, column, output_delta(row, column) * (1 + sinf(2 * frequency * input(row, column))));
  }
};
GANGLION_KERNEL(SnakeBackward)

}  // namespace ganglion::kernels
