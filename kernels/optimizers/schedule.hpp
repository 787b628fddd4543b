// The learning rate of each update.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

enum class RateSchedule { constant, step, exponential, linear, cosine };

// Sets the rate of this update, and counts it.
struct ScheduleRate {
  One<> base_rate;
  InOut<Long> updates;
  Out<> rate;
  RateSchedule kind;
  int warmup_steps;
  int decay_steps;
  float decay_factor;
  float final_rate;

  GANGLION_INLINE void operator()(int row, int column) const {
    const Long done = updates(row, column)++;
    rate(row, column) = done < warmup_steps
                            ? *base_rate * static_cast<float>(done + 1) / static_cast<float>(warmup_steps)
                            : decayed(*base_rate, done - warmup_steps);
  }

  GANGLION_INLINE float decayed(float base, Long steps) const {
    const Long periods = steps / decay_steps;
    const float progress = static_cast<float>(steps) / static_cast<float>(decay_steps);
    switch (kind) {
      case RateSchedule::step: return at_least(base * powf(decay_factor, static_cast<float>(periods)), final_rate);
      case RateSchedule::exponential: return at_least(base * powf(decay_factor, progress), final_rate);
      case RateSchedule::linear: return final_rate + (base - final_rate) * (1 - at_most(progress, 1));
      case RateSchedule::cosine: return final_rate + (base - final_rate) * 0.5F * (1 + cosf(pi * at_most(progress, 1)));
      default: return base;
    }
  }
};
GANGLION_KERNEL(ScheduleRate)

// The rate of some layers, as a multiple of their network's.
struct ScaleRate {
  In<> rate;
  Out<> scaled;
  float factor;

  GANGLION_INLINE void operator()(int row, int column) const { scaled(row, column) = factor * rate(row, column); }
};
GANGLION_KERNEL(ScaleRate)

}  // namespace ganglion::kernels
