#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "kernels/core/portable.hpp"

namespace ganglion::test {
namespace {

using kernels::hyperbolic_tangent;
using kernels::sigmoid;

TEST(Curves, SigmoidAndTanhAreRightToAFewBitsEverywhere) {
  const auto error = [](float value, double exact) { return std::abs(value - exact) / (std::abs(exact) + 1e-30); };
  double worst = 0;
  for (std::uint64_t bits = 0; bits < std::uint64_t{1} << 32U; bits += 4099) {
    const auto x = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    if (std::isnan(x)) continue;
    ASSERT_LE(std::abs(hyperbolic_tangent(x)) + sigmoid(x), 2) << x;
    worst = std::max(
        {worst, error(hyperbolic_tangent(x), std::tanh(double{x})), error(sigmoid(x), 1 / (1 + std::exp(-double{x})))});
  }
  EXPECT_LT(worst, 3e-7);
}

TEST(Curves, SigmoidAndTanhReachTheirLimitsAndPassOnNan) {
  EXPECT_EQ(sigmoid(-INFINITY), 0);
  EXPECT_EQ(sigmoid(0), 0.5F);
  EXPECT_EQ(sigmoid(INFINITY), 1);
  EXPECT_EQ(hyperbolic_tangent(-INFINITY), -1);
  EXPECT_EQ(hyperbolic_tangent(0), 0);
  EXPECT_EQ(hyperbolic_tangent(INFINITY), 1);
  EXPECT_TRUE(std::isnan(sigmoid(NAN)));
  EXPECT_TRUE(std::isnan(hyperbolic_tangent(NAN)));
}

}  // namespace
}  // namespace ganglion::test
