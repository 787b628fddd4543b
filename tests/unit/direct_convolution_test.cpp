#include "engine/cpu/gemm/direct_convolution.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace ganglion::test {
namespace {

// Small whole numbers, whose sums are exact in any order.
class DrawnConvolution {
 public:
  explicit DrawnConvolution(unsigned seed) : random_(seed) {
    shape = {nullptr, axis(1, 20), axis(8, 40), between(1, 35), between(16, 50)};
    pixels = images * shape.y.places * shape.x.places;
    taps = shape.y.taps * shape.x.taps;
    values_ = numbers(images * shape.y.length * shape.x.length * shape.channels);
    shape.images = values_.data();
  }

  int between(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }

  std::vector<float> numbers(int count) {
    std::vector<float> all(count);
    for (float& value : all) value = static_cast<float>(between(-3, 3));
    return all;
  }

  // Calls `body(the image's value, the index of the first filter's weight)`.
  template <class Body>
  void for_each_term(int pixel, cpu::Interval some_taps, Body body) const {
    const int image = pixel / (shape.y.places * shape.x.places);
    for (int tap = some_taps.first; tap < some_taps.end; ++tap) {
      const int y = pixel / shape.x.places % shape.y.places + tap / shape.x.taps * shape.y.dilation - shape.y.padding;
      const int x = pixel % shape.x.places + tap % shape.x.taps * shape.x.dilation - shape.x.padding;
      if (y < 0 || y >= shape.y.length || x < 0 || x >= shape.x.length) continue;
      for (int channel = 0; channel < shape.channels; ++channel) {
        body(values_[((image * shape.y.length + y) * shape.x.length + x) * shape.channels + channel],
             (tap * shape.channels + channel) * shape.filters);
      }
    }
  }

  static constexpr int images = 2;
  cpu::DirectConvolution shape{};
  int pixels;
  int taps;

 private:
  cpu::DirectAxis axis(int fewest, int most) {
    cpu::DirectAxis drawn{0, between(fewest, most), between(1, 3), between(1, 2), between(-1, 3)};
    drawn.length = std::max(1, drawn.places + drawn.halo() - drawn.padding - between(-1, 3));
    return drawn;
  }

  std::mt19937 random_;
  std::vector<float> values_;
};

std::vector<cpu::Vectors> usable_vectors() {
  std::vector all{cpu::Vectors::baseline, cpu::Vectors::avx2, cpu::Vectors::avx512};
  std::erase_if(all, [](cpu::Vectors vectors) { return vectors > cpu::widest_vectors(); });
  return all;
}

TEST(DirectConvolution, GivesTheResultsOfSomePixelsAndLeavesTheRest) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    DrawnConvolution drawn(seed);
    const int filters = drawn.shape.filters;
    const int stride = filters + drawn.between(0, 2);
    const bool adds = seed % 2 == 0;
    const cpu::Interval pixels{drawn.between(0, drawn.pixels / 3), drawn.between(drawn.pixels / 2, drawn.pixels)};
    const std::vector<float> weights = drawn.numbers(drawn.taps * drawn.shape.channels * filters);
    const std::vector<float> before = drawn.numbers(drawn.pixels * stride);
    std::vector<float> expected = before;
    for (int pixel = pixels.first; pixel < pixels.end; ++pixel) {
      float* results = &expected[pixel * stride];
      if (!adds) std::fill_n(results, filters, 0.0F);
      drawn.for_each_term(pixel, {0, drawn.taps}, [&, all = weights.data()](float value, int weight) {
        for (int filter = 0; filter < filters; ++filter) results[filter] += value * all[weight + filter];
      });
    }
    for (const cpu::Vectors vectors : usable_vectors()) {
      std::vector<float> results = before;
      cpu::convolve_directly(drawn.shape, weights.data(), results.data(), stride, adds, pixels, vectors);
      ASSERT_EQ(results, expected) << "seed " << seed << ", vectors " << static_cast<int>(vectors);
    }
  }
}

TEST(DirectConvolution, GivesTheGradientOfSomeTapsAndLeavesTheRest) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    DrawnConvolution drawn(seed);
    const int filters = drawn.shape.filters;
    const int of_a_tap = drawn.shape.channels * filters;
    const cpu::Interval pixels{drawn.between(0, drawn.pixels / 3), drawn.between(drawn.pixels / 2, drawn.pixels)};
    const cpu::Interval taps{drawn.between(0, drawn.taps / 3), drawn.between(drawn.taps / 2 + 1, drawn.taps)};
    const std::vector<float> deltas = drawn.numbers(drawn.pixels * filters);
    const std::vector<float> before = drawn.numbers(drawn.taps * of_a_tap);
    std::vector<float> expected = before;
    std::fill_n(&expected[taps.first * of_a_tap], (taps.end - taps.first) * of_a_tap, 0.0F);
    for (int pixel = pixels.first; pixel < pixels.end; ++pixel) {
      const float* delta = &deltas[pixel * filters];
      drawn.for_each_term(pixel, taps, [&, all = expected.data()](float value, int weight) {
        for (int filter = 0; filter < filters; ++filter) all[weight + filter] += value * delta[filter];
      });
    }
    for (const cpu::Vectors vectors : usable_vectors()) {
      std::vector<float> gradient = before;
      cpu::sum_gradient_directly(drawn.shape, deltas.data(), gradient.data(), taps, pixels, vectors);
      ASSERT_EQ(gradient, expected) << "seed " << seed << ", vectors " << static_cast<int>(vectors);
    }
  }
}

}  // namespace
}  // namespace ganglion::test
