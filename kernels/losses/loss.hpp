// Losses are sums of one term for each value. A NaN target is unknown and adds nothing.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

enum class LossTerm { squared, huber, cross_entropy, log_likelihood, sigmoid_cross_entropy, linear, count };

// Keeps the logarithm and its derivative finite when a probability underflows.
constexpr float least_probability = 1e-30F;

GANGLION_INLINE float loss_term(LossTerm kind, float threshold, float y, float t) {
  const float clipped = at_most(fabsf(y - t), threshold);
  switch (kind) {
    case LossTerm::huber: return clipped * (fabsf(y - t) - 0.5F * clipped);
    case LossTerm::cross_entropy: return -t * logf(at_least(y, least_probability));
    case LossTerm::log_likelihood: return -t * at_least(y, lowest_float);
    case LossTerm::sigmoid_cross_entropy: return softplus(y) - y * t;
    case LossTerm::linear: return y * t;
    default: return (y - t) * (y - t);
  }
}

struct RowLoss {
  In<> input;
  In<> target;
  Out<> loss;
  LossTerm kind;
  float threshold;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float total = team.sum(columns, [&](int i) {
      const float value = loss_term(kind, threshold, input(row, i), target(row, i));
      return is_nan(target(row, i)) ? 0 : value;
    });
    team.once([&] { loss(row, 0) = total; });
  }
};
GANGLION_KERNEL(RowLoss, SwitchesOn<&RowLoss::kind>)

template <bool OfTarget>
GANGLION_INLINE float loss_derivative(LossTerm kind, float threshold, float y, float t) {
  const float error = OfTarget ? t - y : y - t;
  const float probability = at_least(y, least_probability);
  switch (kind) {
    case LossTerm::huber: return at_most(at_least(error, -threshold), threshold);
    case LossTerm::cross_entropy: return OfTarget ? -logf(probability) : -t / probability;
    case LossTerm::log_likelihood: return OfTarget ? -y : -t;
    case LossTerm::sigmoid_cross_entropy: return OfTarget ? -y : sigmoid(y) - t;
    case LossTerm::linear: return OfTarget ? y : t;
    default: return 2 * error;
  }
}

template <bool OfTarget>
struct LossDelta {
  In<> input;
  In<> target;
  Sum<> delta;
  LossTerm kind;
  float threshold;
  float scale;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float t = target(row, column);
    const float value = scale * loss_derivative<OfTarget>(kind, threshold, input(row, column), t);
    delta.add(row, column, is_nan(t) ? 0 : value);
  }
};

using LossInputDelta = LossDelta<false>;
using LossTargetDelta = LossDelta<true>;
GANGLION_KERNEL(LossInputDelta, SwitchesOn<&LossInputDelta::kind>)
GANGLION_KERNEL(LossTargetDelta, SwitchesOn<&LossTargetDelta::kind>)

// 1 for a row with a known target, and otherwise 0.
struct KnownRows {
  In<> target;
  Out<> known;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float values = team.sum(columns, [&](int i) { return is_nan(target(row, i)) ? 0.0F : 1.0F; });
    team.once([&] { known(row, 0) = values > 0 ? 1 : 0; });
  }
};
GANGLION_KERNEL(KnownRows)

// The weight of a known row in the mean loss of `window` steps.
struct RowWeight {
  In<> counts;
  Out<> weight;
  float window;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float count = team.sum(columns, [&](int i) { return counts(row, i); });
    team.once([&] { weight(row, 0) = 1 / at_least(count, 1) / window; });
  }
};
GANGLION_KERNEL(RowWeight)

// A LossDelta whose scale is known only during the step.
template <bool OfTarget>
struct MaskedLossDelta {
  In<> input;
  In<> target;
  One<> scale;
  Sum<> delta;
  LossTerm kind;
  float threshold;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float t = target(row, column);
    const float value = *scale * loss_derivative<OfTarget>(kind, threshold, input(row, column), t);
    delta.add(row, column, is_nan(t) ? 0 : value);
  }
};

using MaskedInputDelta = MaskedLossDelta<false>;
using MaskedTargetDelta = MaskedLossDelta<true>;
GANGLION_KERNEL(MaskedInputDelta, SwitchesOn<&MaskedInputDelta::kind>)
GANGLION_KERNEL(MaskedTargetDelta, SwitchesOn<&MaskedTargetDelta::kind>)

}  // namespace ganglion::kernels
