#pragma once

#include "kernels/core/portable.hpp"

namespace ganglion::kernels {

// A Poisson count from one uniform and one normal draw. The uniform one is looked up among the counts from the mode
// outwards, which takes about as many turns as the standard deviation.
GANGLION_INLINE float poisson_count(float mean, float uniform, float normal) {
  constexpr float largest_searched = 4096;  // beyond it, the skewed normal curve is right to a part in 10,000
  if (!(mean >= 0)) return not_a_number();
  if (mean > largest_searched) return rintf(mean + sqrtf(mean) * normal + (normal * normal - 1) / 6);
  const float mode = mean < 16 ? 0 : floorf(mean);
  // Stirling's series, in a form in which nothing large cancels.
  float above = mode == 0 ? expf(-mean)
                          : expf(mode * log1pf((mean - mode) / mode) - (mean - mode) - 1 / (12 * mode)) /
                                sqrtf(6.2831853F * mode);
  float below = above;
  float left = uniform - above;
  for (int distance = 1; left >= 0 && above + below > 1e-12F; ++distance) {
    const auto gap = static_cast<float>(distance);
    above *= mean / (mode + gap);
    left -= above;
    if (left < 0) return mode + gap;
    below *= gap > mode ? 0 : (mode - gap + 1) / mean;
    left -= below;
    if (left < 0) return mode - gap;
  }
  return floorf(left < 0 ? mode : mean);
}

}  // namespace ganglion::kernels
