#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

enum class WaveForm { sine, square, triangle, sawtooth };

// A double as two kernel arguments.
struct Precise {
  float high;
  float low;

  GANGLION_INLINE static Precise of(double value) {
    return {static_cast<float>(value), static_cast<float>(value - static_cast<float>(value))};
  }
  GANGLION_INLINE double value() const { return static_cast<double>(high) + low; }
};

// The rows of a batch are spread evenly over a period.
struct GenerateWave {
  One<Long> time;
  Out<> output;
  WaveForm form;
  Precise period;
  float amplitude;
  float offset;
  Precise phase;
  int ahead;
  int batch;
  int first_row;  // of this rank in the batch

  GANGLION_INLINE void operator()(int row, int column) const {
    // In single precision a wave would turn into stairs after some million steps.
    // The nudge keeps a sample that lies on an edge from being rounded to before it.
    const double turns = static_cast<double>(*time + column + ahead) / period.value() +
                         static_cast<double>(first_row + row) / batch + phase.value() + 1e-9;
    output(row, column) = offset + amplitude * value(at_most(static_cast<float>(turns - floor(turns)), 0.99999994F));
  }

  GANGLION_INLINE float value(float turn) const {
    switch (form) {
      case WaveForm::square: return turn < 0.5F ? 1.0F : -1.0F;
      case WaveForm::triangle: return turn < 0.75F ? 1 - fabsf(4 * turn - 1) : 4 * turn - 4;
      case WaveForm::sawtooth: return turn < 0.5F ? 2 * turn : 2 * turn - 2;
      default: return sinf(2 * pi * turn);
    }
  }
};
GANGLION_KERNEL(GenerateWave)

}  // namespace ganglion::kernels
