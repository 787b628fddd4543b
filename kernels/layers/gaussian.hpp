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
    // A choice within a loop would keep it from being vectorised.
    const auto sample = [&](auto spread, auto log_variance) {
      team.each(columns, [&](int i) {
        const float drawn = input(row, i) + spread(i) * noise(row, i);
        output(row, i) = dreams ? noise(row, i) : drawn;
      });
      return team.sum(columns,
                      [&](int i) { return input(row, i) * input(row, i) + expm1f(log_variance(i)) - log_variance(i); });
    };
    const auto learned = [&](int i) { return input(row, columns + i); };
    const float total = sigma > 0 ? sample([&](int /*i*/) { return sigma; }, [&](int /*i*/) { return 2 * logf(sigma); })
                                  : sample([&](int i) { return expf(0.5F * learned(i)); }, learned);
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
    const auto log_variance = [&](int i) { return input(row, columns + i); };
    if (noise_delta) {
      team.each(columns, [&](int i) {
        noise_delta.add(row, i, output_delta(row, i) * (dreams ? 1 : sigma > 0 ? sigma : expf(0.5F * log_variance(i))));
      });
    }
    if (!input_delta) return;
    if (dreams) return team.each(sigma > 0 ? columns : 2 * columns, [&](int i) { input_delta.add(row, i, 0); });
    team.each(columns,
              [&](int i) { input_delta.add(row, i, output_delta(row, i) + divergence_weight * input(row, i)); });
    if (sigma > 0) return;
    team.each(columns, [&](int i) {
      const float spread = expf(0.5F * log_variance(i));
      input_delta.add(
          row, columns + i,
          0.5F * (output_delta(row, i) * noise(row, i) * spread + divergence_weight * expm1f(log_variance(i))));
    });
  }
};
GANGLION_KERNEL(GaussianBackward)

}  // namespace ganglion::kernels
