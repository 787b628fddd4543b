#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "kernels/core/portable.hpp"
#include "kernels/layers/activation.hpp"

namespace ganglion::test {
namespace {

using kernels::hyperbolic_tangent;
using kernels::sigmoid;

TEST(Activations, SigmoidAndTanhAreRightToAFewBitsEverywhere) {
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

TEST(Activations, SigmoidAndTanhReachTheirLimitsAndPassOnNan) {
  EXPECT_EQ(sigmoid(-INFINITY), 0);
  EXPECT_EQ(sigmoid(0), 0.5F);
  EXPECT_EQ(sigmoid(INFINITY), 1);
  EXPECT_EQ(hyperbolic_tangent(-INFINITY), -1);
  EXPECT_EQ(hyperbolic_tangent(0), 0);
  EXPECT_EQ(hyperbolic_tangent(INFINITY), 1);
  EXPECT_TRUE(std::isnan(sigmoid(NAN)));
  EXPECT_TRUE(std::isnan(hyperbolic_tangent(NAN)));
}

TEST(Activations, EachHasItsLimitsAndTheirSlopesAtHugeArguments) {
  using enum kernels::ActivationKind;
  // On each side an activation nears a line.
  struct Line {
    float level;
    float slope;
  };
  struct Limits {
    kernels::ActivationKind kind;
    Line below;
    Line above;
    float leak = 0;
  };
  constexpr Line zero{0, 0};
  constexpr Line one{1, 0};
  constexpr Line minus_one{-1, 0};
  constexpr Line diagonal{0, 1};
  const std::vector<Limits> table{{identity, diagonal, diagonal},
                                  {kernels::ActivationKind::sigmoid, zero, one},
                                  {tanh, minus_one, one},
                                  {relu, zero, diagonal},
                                  {leaky_relu, {0, 0.5F}, diagonal, 0.5F},
                                  {leaky_relu, zero, diagonal},
                                  {elu, minus_one, diagonal},
                                  {gelu, zero, diagonal},
                                  {silu, zero, diagonal},
                                  {softplus, zero, diagonal},
                                  {gaussian, zero, zero},
                                  {lecun_tanh, {-1.7159F, 0}, {1.7159F, 0}},
                                  {rational_sigmoid, minus_one, one}};
  for (const auto& [kind, below, above, leak] : table) {
    for (const float x : {1e10F, 1e20F, 3e38F, INFINITY, -1e10F, -1e20F, -3e38F, -INFINITY}) {
      SCOPED_TRACE(testing::Message() << "activation " << static_cast<int>(kind) << " at " << x);
      const Line line = x < 0 ? below : above;
      const float y = kernels::activation_value(kind, leak, x);
      EXPECT_EQ(y, line.slope == 0 ? line.level : line.slope * x);
      EXPECT_NEAR(kernels::activation_derivative(kind, leak, kernels::derivative_needs_input(kind) ? x : y), line.slope,
                  1e-7);
    }
    EXPECT_TRUE(std::isnan(kernels::activation_value(kind, leak, NAN)));
  }
}

}  // namespace
}  // namespace ganglion::test
