// The loss of proximal policy optimisation (Schulman et al. 2017), row by row.
#pragma once

#include "kernels/core/control.hpp"

namespace ganglion::kernels {

// The numbers of a ClippedLoss, in the order of its constant block.
enum ClippedSetting { ratio_clip, value_clip, value_weight, entropy_weight };

// A row's two terms, and their derivatives by the log-probability and by the value.
struct ClippedTerms {
  float gain;
  float gain_slope;
  float error;
  float error_slope;

  GANGLION_INLINE void set_gain(float log_ratio, float advantage, float clip) {
    const float ratio = expf(log_ratio);
    const float clipped = at_most(at_least(ratio, 1 - clip), 1 + clip) * advantage;
    gain_slope = ratio * advantage > clipped ? 0 : ratio * advantage;
    gain = at_most(ratio * advantage, clipped);
  }

  // The target lies `advantage` from the old value, and the new value `change`.
  GANGLION_INLINE void set_error(float change, float advantage, float clip) {
    const float miss = change - advantage;
    const float clipped = clip > 0 ? at_most(at_least(change, -clip), clip) - advantage : miss;
    error_slope = fabsf(clipped) > fabsf(miss) ? 0 : miss;
    error = at_least(miss * miss, clipped * clipped) / 2;
  }
};

// It writes what it has views for: the figures in the forward pass, and the deltas in the backward pass.
struct ClippedLoss {
  In<> log_probability;
  In<> old_log_probability;
  In<> advantage;
  In<> value;
  In<> old_value;
  In<> entropy;
  In<> ignore;
  One<> count;
  One<> mean;  // of the advantages, unless they stay as they are
  One<> variance;
  Table<> settings;
  Out<> loss;
  Out<> divergence;
  Sum<> log_probability_delta;
  Sum<> value_delta;
  Sum<> entropy_delta;
  float scale;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float given = advantage(row, column);
    const float log_ratio = log_probability(row, column) - old_log_probability(row, column);
    ClippedTerms terms{};
    terms.set_gain(log_ratio, mean ? (given - *mean) / (sqrtf(*variance) + 1e-8F) : given, settings[ratio_clip]);
    if (value) terms.set_error(value(row, column) - old_value(row, column), given, settings[value_clip]);
    if (loss) {
      const float bonus = entropy ? settings[entropy_weight] * entropy(row, column) : 0;
      loss(row, column) = settings[value_weight] * terms.error - terms.gain - bonus;
      divergence(row, column) = expf(log_ratio) - 1 - log_ratio;
      return;
    }
    const bool counts = !ignore || !is_raised(ignore(row, column));
    const float share = scale / *count;
    if (log_probability_delta) log_probability_delta.add(row, column, counts ? -share * terms.gain_slope : 0);
    if (value_delta) value_delta.add(row, column, counts ? share * settings[value_weight] * terms.error_slope : 0);
    if (entropy_delta) entropy_delta.add(row, column, counts ? -share * settings[entropy_weight] : 0);
  }
};
GANGLION_KERNEL(ClippedLoss)

}  // namespace ganglion::kernels
