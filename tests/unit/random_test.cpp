#include <cmath>
#include <numeric>

#include "kernels/core/philox.hpp"
#include "nodes/data/arrays.hpp"
#include "tests/support/support.hpp"

#ifdef GANGLION_HAS_CUDA
#include <vector_types.h>
#define QUALIFIERS static inline
#include <curand_philox4x32_x.h>
#endif

namespace ganglion::test {
namespace {

#ifdef GANGLION_HAS_CUDA
TEST(Random, PhiloxIsCurands) {
  kernels::RandomBits counter{};
  for (unsigned key = 0; key < 100; ++key) {
    const uint4 expected = curand_Philox4x32_10({counter.x, counter.y, counter.z, counter.w}, {key, counter.z});
    counter = kernels::philox(counter, key, counter.z);
    ASSERT_EQ((std::array{counter.x, counter.y, counter.z, counter.w}),
              (std::array{expected.x, expected.y, expected.z, expected.w}));
  }
}
#endif

void expect_moments(const std::string& nodes, const std::string& address, double mean, double variance) {
  SCOPED_TRACE(nodes);
  const auto simulation = simulate("nodes: {" + nodes + "}");
  simulation->run(1);
  const std::vector<float> values = floats(*simulation, address);
  const auto count = static_cast<double>(values.size());
  const double found = std::accumulate(values.begin(), values.end(), 0.0) / count;
  EXPECT_NEAR(found, mean, 4 * std::sqrt(variance / count));
  EXPECT_NEAR(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / count - found * found, variance,
              0.03 * variance);
}

TEST(Random, DistributionsHaveTheirMoments) {
  const std::string node = "r: {type: Random, shape: [100, 500], ";
  expect_moments(node + "low: -1, high: 5}", "r.output", 2, 3);
  expect_moments(node + "distribution: normal, mean: 1, deviation: 2}", "r.output", 1, 4);
  expect_moments(node + "distribution: bernoulli, probability: 0.2}", "r.output", 0.2, 0.16);
  expect_moments(node + "distribution: integer, low: 1, high: 7}", "r.output", 3.5, 35.0 / 12);
}

TEST(Random, DropoutKeepsTheMean) {
  expect_moments(
      "x: {type: Constant, value: 1, shape: [100, 500]}, n: {type: Network, nodes: {d: {type: Dropout, rate: 0.2, "
      "inputs: x}}}",
      "n/d.output", 1, 0.25);
}

TEST(Random, InitialisersHaveTheirVariances) {
  const std::string node = "x: {type: Constant, shape: [1, 400]}, d: {type: Dense, units: 100, inputs: x, ";
  expect_moments(node + "activation: relu}", "d.weights", 0, 2.0 / 400);
  expect_moments(node + "activation: tanh}", "d.weights", 0, 2.0 / 500);
  expect_moments(node + "initializer: lecun_normal}", "d.weights", 0, 1.0 / 400);
}

TEST(Random, FollowsSeedAddressAndStep) {
  const auto draw = [](int seed, const std::string& node, int steps) {
    const auto simulation = simulate("seed: " + std::to_string(seed) +
                                     "\nnodes: {a: {type: Random, shape: 4}, b: {type: Random, shape: 4}}");
    simulation->run(steps);
    return floats(*simulation, node + ".output");
  };
  EXPECT_EQ(draw(1, "a", 1), draw(1, "a", 1));
  EXPECT_NE(draw(1, "a", 1), draw(2, "a", 1));
  EXPECT_NE(draw(1, "a", 1), draw(1, "b", 1));
  EXPECT_NE(draw(1, "a", 1), draw(1, "a", 2));
}

TEST(Random, ALargeArrayHasEachNumberInItsPlace) {
  const std::vector<float> values = floats(nodes::random_samples(5, {3, 1'000'001}, 0));
  std::int64_t wrong = 0;
  for (std::int64_t i = 0; i < std::ssize(values); ++i)
    wrong += values[i] != kernels::unit_uniform(kernels::random_bits(5, 0, i).x) ? 1 : 0;
  EXPECT_EQ(values.size(), 3'000'003);
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace ganglion::test
