// A row of the input holds means and then log-variances, or only means if the sigma is a constant above 0.
#pragma once

#include "kernels/core/control.hpp"

namespace ganglion::kernels {

struct GaussianSample {
  In<> input;
  In<> noise;
  One<> generate;
  Out<> output;
  Out<> divergence;
  float sigma;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const bool dreams = generate && is_raised(*generate);
    const auto log_variance = [&](int i) { return sigma > 0 ? 2 * logf(sigma) : input(row, columns + i); };
    team.each(columns, [&](int i) {
      const float spread = sigma > 0 ? sigma : expf(0.5F * log_variance(i));
      output(row, i) = dreams ? noise(row, i) : input(row, i) + spread * noise(row, i);
    });
    const float total = team.sum(
        columns, [&](int i) { return input(row, i) * input(row, i) + expm1f(log_variance(i)) - log_variance(i); });
    team.once([&] { divergence(row, 0) = dreams ? 0 : 0.5F * total; });
  }
};
GANGLION_KERNEL(GaussianSample)

struct GaussianBackward {
  In<> input;
  In<> noise;
  One<> generate;
  In<> output_delta;
  Sum<> input_delta;
  Sum<> noise_delta;
  float sigma;
  float divergence_weight;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const bool dreams = generate && is_raised(*generate);
    team.each(columns, [&](int i) {
      const float delta = output_delta(row, i);
      const float log_variance = sigma > 0 ? 0 : input(row, columns + i);
      const float spread = sigma > 0 ? sigma : expf(0.5F * log_variance);
      if (noise_delta) noise_delta.add(row, i, dreams ? delta : delta * spread);
      if (!input_delta) return;
      input_delta.add(row, i, dreams ? 0 : delta + divergence_weight * input(row, i));
      if (sigma > 0) return;
      input_delta.add(row, columns + i,
                      dreams ? 0 : 0.5F * (delta * noise(row, i) * spread + divergence_weight * expm1f(log_variance)));
    });
  }
};
GANGLION_KERNEL(GaussianBackward)

}  // namespace ganglion::kernels
