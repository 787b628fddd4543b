// Distributions over actions. A row either draws its sample from `noise`, scores the one that is `given`, or with
// neither takes the likeliest.
#pragma once

#include "kernels/core/control.hpp"
#include "kernels/core/philox.hpp"

namespace ganglion::kernels {

// Up to this many actions, each worker goes through all of them sooner than a team could share its results.
constexpr int few_actions = 8;

template <class Term>
GANGLION_INLINE float sum_over_actions(Team team, int count, Term term) {
  if (count > few_actions) return team.sum(count, term);
  float total = 0;
  for (int i = 0; i < count; ++i) total += term(i);
  return total;
}

template <class Term>
GANGLION_INLINE float max_over_actions(Team team, int count, Term term) {
  if (count > few_actions) return team.max(count, term);
  float top = lowest_float;
  for (int i = 0; i < count; ++i) top = at_least(top, term(i));
  return top;
}

// It waits for nothing in its step, so it can be drawn ahead.
struct PolicyNoise {
  One<Long> key;
  One<Long> runs;
  Out<> noise;
  int columns;
  int is_normal;  // or else Gumbel's, which makes the largest of the logits plus noise a draw from their softmax

  GANGLION_INLINE void operator()(int row, int column) const {
    const RandomBits bits = random_bits(*key, *runs, row * columns + column);
    noise(row, column) = is_normal != 0 ? unit_normal(bits) : -logf(-logf(at_least(unit_uniform(bits.x), 0x1p-25F)));
  }
};
GANGLION_KERNEL(PolicyNoise)

// An action that is not legal has the probability 0. A logit of -inf means the same.
GANGLION_INLINE float legal_logit(const In<>& logits, const In<>& legal, int row, int action) {
  return legal && !is_raised(legal(row, action)) ? lowest_float : at_least(logits(row, action), lowest_float);
}

struct Categorical {
  In<> logits;
  In<> legal;
  In<> noise;
  In<> given;
  Out<> action;
  Out<> sample;
  Out<> log_probability;
  Out<> log_total;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const auto logit = [&](int i) { return legal_logit(logits, legal, row, i); };
    const auto score = [&](int i) { return noise ? logit(i) + noise(row, i) : logit(i); };
    const float top = max_over_actions(team, columns, logit);
    const float total = top + logf(sum_over_actions(team, columns, [&](int i) { return expf(logit(i) - top); }));
    float chosen = given ? given(row, 0) : 0;
    if (!given) {
      const float best = max_over_actions(team, columns, score);
      chosen = -max_over_actions(team, columns,
                                 [&](int i) { return score(i) == best ? -static_cast<float>(i) : lowest_float; });
    }
    if (!is_index(chosen, columns) || is_nan(total)) chosen = not_a_number();
    const float own =
        sum_over_actions(team, columns, [&](int i) { return static_cast<float>(i) == chosen ? logit(i) : 0; });
    team.once([&] {
      action(row, 0) = chosen;
      sample(row, 0) = chosen;
      log_probability(row, 0) = is_nan(chosen) ? chosen : own - total;
      log_total(row, 0) = total;
    });
  }
};
GANGLION_KERNEL(Categorical)

struct CategoricalEntropy {
  In<> logits;
  In<> legal;
  In<> log_total;
  Out<> entropy;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const float total = sum_over_actions(team, columns, [&](int i) {
      const float logarithm = at_least(legal_logit(logits, legal, row, i) - log_total(row, 0), lowest_float);
      return expf(logarithm) * logarithm;
    });
    team.once([&] { entropy(row, 0) = -total; });
  }
};
GANGLION_KERNEL(CategoricalEntropy)

struct CategoricalBackward {
  In<> logits;
  In<> legal;
  In<> sample;
  In<> log_total;
  In<> entropy;
  In<> log_probability_delta;
  In<> entropy_delta;
  Sum<> logits_delta;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    team.each(columns, [&](int i) {
      const float logarithm = at_least(legal_logit(logits, legal, row, i) - log_total(row, 0), lowest_float);
      const float probability = expf(logarithm);
      const float is_taken = static_cast<float>(i) == sample(row, 0) ? 1 : 0;
      logits_delta.add(row, i,
                       log_probability_delta(row, 0) * (is_taken - probability) -
                           entropy_delta(row, 0) * (probability * (logarithm + entropy(row, 0))));
    });
  }
};
GANGLION_KERNEL(CategoricalBackward)

constexpr float log_root_of_two_pi = 0.918938533F;

// Samples from -1 to 1 span the bounds, so a new policy explores any world alike. An infinite bound only clips.
GANGLION_INLINE float within_bounds(float sample, float low, float high) {
  const bool is_finite = high - low <= -lowest_float;
  return at_most(at_least(is_finite ? (low + high) / 2 + sample * (high - low) / 2 : sample, low), high);
}

struct DiagonalGaussian {
  In<> mean;
  PerColumn<> log_deviation;
  PerColumn<> low;
  PerColumn<> high;
  In<> noise;
  In<> given;
  Out<> action;
  Out<> sample;
  Out<> log_probability;
  Out<> entropy;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const auto logarithm = [&](int i) { return log_deviation ? log_deviation(0, i) : 0; };
    const auto distance = [&](int i) {
      return given ? (given(row, i) - mean(row, i)) * expf(-logarithm(i)) : noise ? noise(row, i) : 0;
    };
    const float spread = sum_over_actions(team, columns, [&](int i) { return logarithm(i) + log_root_of_two_pi; });
    const float squares = sum_over_actions(team, columns, [&](int i) { return distance(i) * distance(i); });
    team.each(columns, [&](int i) {
      const float value = given ? given(row, i) : mean(row, i) + expf(logarithm(i)) * distance(i);
      sample(row, i) = value;
      action(row, i) = low ? within_bounds(value, low(0, i), high(0, i)) : value;
    });
    team.once([&] {
      log_probability(row, 0) = -squares / 2 - spread;
      entropy(row, 0) = spread + static_cast<float>(columns) / 2;
    });
  }
};
GANGLION_KERNEL(DiagonalGaussian)

struct DiagonalGaussianBackward {
  In<> mean;
  PerColumn<> log_deviation;
  In<> sample;
  In<> log_probability_delta;
  In<> entropy_delta;
  Sum<> mean_delta;
  Out<> deviation_deltas;  // each row's share

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    team.each(columns, [&](int i) {
      const float inverse_deviation = log_deviation ? expf(-log_deviation(0, i)) : 1;
      const float distance = (sample(row, i) - mean(row, i)) * inverse_deviation;
      if (mean_delta) mean_delta.add(row, i, log_probability_delta(row, 0) * distance * inverse_deviation);
      deviation_deltas(row, i) = log_probability_delta(row, 0) * (distance * distance - 1) + entropy_delta(row, 0);
    });
  }
};
GANGLION_KERNEL(DiagonalGaussianBackward)

}  // namespace ganglion::kernels
