// Poisson counts, each from one uniform draw.
#pragma once

#include "kernels/core/kernel.hpp"

#ifndef __CUDACC__
#include <algorithm>
#include <array>
#endif

namespace ganglion::kernels {

constexpr float largest_small_mean = 16;

// Goes up through the counts until their probabilities have used up the draw.
struct PoissonSearch {
  float probability;
  float left;

  GANGLION_INLINE static PoissonSearch of(float mean, float uniform) {
    const float of_zero = expf(-mean);
    return {of_zero, uniform - of_zero};
  }

  // Rounding can leave a little of the draw for ever.
  GANGLION_INLINE bool goes_on() const { return (left >= 0) & (probability > 1e-9F); }

  GANGLION_INLINE void advance(float mean, float inverse_count) {
    probability *= mean * inverse_count;
    left -= probability;
  }
};

// The value of a standard normal curve that a share `uniform` lies below, to 5e-4 (Abramowitz and Stegun, 26.2.23).
GANGLION_INLINE float normal_quantile(float uniform) {
  const float root = sqrtf(-2 * logf(at_least(uniform < 0.5F ? uniform : 1 - uniform, 0x1p-25F)));
  const float size = root - (2.515517F + root * (0.802853F + root * 0.010328F)) /
                                (1 + root * (1.432788F + root * (0.189269F + root * 0.001308F)));
  return uniform < 0.5F ? -size : size;
}

// The draw is looked up among the counts from the mode outwards, which takes about as many turns as the deviation.
GANGLION_SELDOM float large_poisson_count(float mean, float uniform) {
  constexpr float largest_searched = 4096;  // beyond it, the skewed normal curve is right to two parts in 10,000
  if (!(mean >= 0)) return not_a_number();
  if (mean > largest_searched) {
    const float normal = normal_quantile(uniform);
    return rintf(mean + sqrtf(mean) * normal + (normal * normal - 1) / 6);
  }
  const float mode = floorf(mean);
  // Stirling's series, in a form in which nothing large cancels.
  float above = expf(mode * log1pf((mean - mode) / mode) - (mean - mode) - 1 / (12 * mode)) / sqrtf(6.2831853F * mode);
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
  return mode;
}

GANGLION_INLINE bool is_small_mean(float mean) { return (mean >= 0) & (mean < largest_small_mean); }

GANGLION_INLINE float poisson_count(float mean, float uniform) {
  if (!is_small_mean(mean)) return large_poisson_count(mean, uniform);
  PoissonSearch search = PoissonSearch::of(mean, uniform);
  float count = 0;
  // The first turns have no branch and no division, which is quicker than waiting for the slowest lane of a warp.
  constexpr int plain_turns = 8;
#ifdef __CUDACC__
#pragma unroll
#endif
  for (int turn = 1; turn <= plain_turns; ++turn) {
    count += search.goes_on() ? 1 : 0;
    search.advance(mean, 1 / static_cast<float>(turn));
  }
  while (search.goes_on()) search.advance(mean, quotient(1.0F, ++count));
  return count;
}

// The mean is a value for each element, or one that may change between steps, or a constant.
struct CountPoisson {
  In<> means;
  One<> live_mean;
  In<> uniform;
  Out<> output;
  float fixed_mean;

  GANGLION_INLINE float mean(int row, int column) const {
    return means ? means(row, column) : live_mean ? *live_mean : fixed_mean;
  }

  GANGLION_INLINE void operator()(int row, int column) const {
    output(row, column) = poisson_count(mean(row, column), uniform(row, column));
  }

#ifndef __CUDACC__
  // All lanes search until the last has found its count.
  GANGLION_INLINE void run_of_columns(int row, int first, int end) const {
    constexpr int lanes = 32;
    using Lanes = std::array<float, lanes>;
    for (; first < end; first += lanes) {
      const int count = std::min(lanes, end - first);
      const auto copy = [&](const float* from, float* to) {
        count == lanes ? std::copy_n(from, lanes, to) : std::copy_n(from, count, to);
      };
      Lanes own{};
      Lanes left{};
      Lanes probability{};
      Lanes counts{};
      means ? copy(&means(row, first), own.data()) : own.fill(mean(row, first));
      copy(&uniform(row, first), left.data());
      int is_any_large = 0;
#pragma omp simd reduction(| : is_any_large)
      for (int lane = 0; lane < lanes; ++lane) {
        const bool is_small = is_small_mean(own[lane]);
        const Exponential<float> of_zero(is_small ? -own[lane] : 0);
        probability[lane] = of_zero.power + of_zero.power * of_zero.rest;
        left[lane] -= probability[lane];
        is_any_large |= is_small ? 0 : 1;
      }
      for (int turn = 1, goes_on = 1; goes_on != 0; turn += 4) {
        goes_on = 0;
        const std::array inverses{1.0F / static_cast<float>(turn), 1.0F / static_cast<float>(turn + 1),
                                  1.0F / static_cast<float>(turn + 2), 1.0F / static_cast<float>(turn + 3)};
#pragma omp simd reduction(| : goes_on)
        for (int lane = 0; lane < lanes; ++lane) {
          PoissonSearch search{probability[lane], left[lane]};
#pragma GCC unroll 4
          for (int i = 0; i < 4; ++i) {
            counts[lane] += search.goes_on() ? 1.0F : 0.0F;
            search.advance(own[lane], inverses[i]);
          }
          probability[lane] = search.probability;
          left[lane] = search.left;
          goes_on |= static_cast<int>(search.goes_on()) & static_cast<int>(is_small_mean(own[lane]));
        }
      }
      for (int lane = 0; is_any_large != 0 && lane < count; ++lane) {
        if (!is_small_mean(own[lane])) counts[lane] = large_poisson_count(own[lane], uniform(row, first + lane));
      }
      copy(counts.data(), &output(row, first));
    }
  }
#endif
};
GANGLION_KERNEL(CountPoisson, DoesRunsOfColumns)

}  // namespace ganglion::kernels
