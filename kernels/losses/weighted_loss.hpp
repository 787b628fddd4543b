// A loss with class weights, row weights or label smoothing. It is the sum of the rows' weighted losses over the sum
// of their counts.
#pragma once

#include "kernels/losses/loss.hpp"

namespace ganglion::kernels {

// Gives each time step of a sample the sample's weight.
struct SpreadWeight {
  In<> weight;
  Out<> spread;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float value = weight(row, 0);
    team.each(columns, [&](int i) { spread(row, i) = value; });
  }
};
GANGLION_KERNEL(SpreadWeight)

// What multiplies a row's loss, and what the row adds to the divisor. A negative weight spoils the loss on purpose,
// so that the run stops.
struct WeighRows {
  In<> target;
  PerColumn<> class_weights;
  In<> weights;  // may be null
  Out<> factor;
  Out<> count;
  int counts_class;  // as PyTorch does for class indices, and not for probabilities

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float known = team.sum(columns, [&](int i) {
      const float t = target(row, i);
      return is_nan(t) ? 0.0F : counts_class != 0 ? t * class_weights(0, i) : 1.0F;
    });
    const float given = weights ? weights(row, 0) : 1.0F;
    const float weight = is_nan(given) ? 0.0F : given;
    const float share = counts_class != 0 ? known : at_most(known, 1);
    team.once([&] {
      factor(row, 0) = weight < 0 ? not_a_number() : weight;
      count(row, 0) = fabsf(weight) * share;
    });
  }
};
GANGLION_KERNEL(WeighRows)

// In these two the smoothed target is `kept` × target + `spread`. Under a sigmoid, the class weights are those of yes.
struct WeightedRowLoss {
  In<> input;
  In<> target;
  PerColumn<> class_weights;
  In<> factor;
  Out<> loss;
  LossTerm kind;
  float threshold;
  float kept;
  float spread;
  float weight_of_no;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float total = team.sum(columns, [&](int i) {
      const float y = input(row, i);
      const float t = kept * target(row, i) + spread;
      const float value = kind == LossTerm::sigmoid_cross_entropy
                              ? class_weights(0, i) * t * softplus(-y) + weight_of_no * (1 - t) * softplus(y)
                              : class_weights(0, i) * loss_term(kind, threshold, y, t);
      return is_nan(t) ? 0 : value;
    });
    const float weight = factor(row, 0);
    team.once([&] { loss(row, 0) = weight == 0 ? 0 : weight * total; });
  }
};
GANGLION_KERNEL(WeightedRowLoss, SwitchesOn<&WeightedRowLoss::kind>)

template <bool OfTarget>
struct WeightedLossDelta {
  In<> input;
  In<> target;
  PerColumn<> class_weights;
  In<> factor;
  One<> scale;
  Sum<> delta;
  LossTerm kind;
  float threshold;
  float kept;
  float spread;
  float weight_of_no;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float weight = *scale * factor(row, 0);
    team.each(columns, [&](int i) {
      const float t = kept * target(row, i) + spread;
      const float value = weight * (OfTarget ? kept : 1) * derivative(input(row, i), t, class_weights(0, i));
      delta.add(row, i, is_nan(t) || weight == 0 ? 0 : value);
    });
  }

  GANGLION_INLINE float derivative(float y, float t, float weight) const {
    if (kind != LossTerm::sigmoid_cross_entropy) return weight * loss_derivative<OfTarget>(kind, threshold, y, t);
    return OfTarget ? weight * softplus(-y) - weight_of_no * softplus(y)
                    : weight_of_no * (1 - t) * sigmoid(y) - weight * t * sigmoid(-y);
  }
};

using WeightedInputDelta = WeightedLossDelta<false>;
using WeightedTargetDelta = WeightedLossDelta<true>;
GANGLION_KERNEL(WeightedInputDelta, SwitchesOn<&WeightedInputDelta::kind>)
GANGLION_KERNEL(WeightedTargetDelta)

// One over the sum of the counts and over `window`, or 0 if nothing counts.
struct InverseCount {
  In<> counts;
  Out<> scale;
  float window;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float count = team.sum(columns, [&](int i) { return counts(row, i); });
    team.once([&] { scale(row, 0) = count > 0 ? 1 / count / window : 0; });
  }
};
GANGLION_KERNEL(InverseCount)

}  // namespace ganglion::kernels
