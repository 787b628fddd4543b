// Attention that takes one time step a step, against the same layers on whole sequences.
#include <fmt/core.h>

#include <cmath>

#include "base/error.hpp"
#include "tests/harness/outcome.hpp"

namespace ganglion::test {
namespace {

constexpr int sequence_steps = 9;
constexpr int sequence_rows = 2;
constexpr int sequence_width = 8;

std::string attending_project(const std::string& shape, const std::string& attention, const std::string& network) {
  return fmt::format(R"(precision: fp32
nodes:
  x: {{type: Constant, value: 0, shape: {0}}}
  y: {{type: Constant, value: 0.5, shape: {0}}}
  net:
    {{type: Network, {2}, nodes: {{
      placed: {{type: Positions, length: {3}, inputs: x}},
      first: {{type: Attention, heads: 2, causal: true, {1}, inputs: placed}},
      second: {{type: Attention, heads: 1, causal: true, {1}, inputs: first}},
      loss: {{type: Loss, inputs: [second, y]}}}}}}
)",
                     shape, attention, network, sequence_steps);
}

float input_at(int row, int time, int feature) {
  return std::sin(static_cast<float>(100 * row + 7 * time * time + feature));
}

void give_input(Simulation& simulation, int first, int count) {
  const Block& block = simulation.model().blocks[simulation.model().block_at("x.output")];
  std::vector<float> values;
  for (int i = 0; i < block.size(); ++i)
    values.push_back(input_at(i / (count * sequence_width), first + i / sequence_width % count, i % sequence_width));
  simulation.write("x.output", Array::of_floats(block.shape, values));
}

void expect_cache_to_match_sequence(const BackendRequest& backend, const std::string& attention) {
  const auto whole = simulate(attending_project("[2, 9, 8]", attention, "rate: 0.1"), {.backend = backend});
  // A window's gradient is the mean of its steps', as a sequence's is of its time steps'.
  const auto cached = simulate(attending_project("[2, 8]", attention, "rate: 0.1, window: 9"), {.backend = backend});
  give_input(*whole, 0, sequence_steps);
  whole->run(1);
  const std::vector<float> expected = floats(*whole, "net/second.output");
  for (int time = 0; time < sequence_steps; ++time) {
    give_input(*cached, time, 1);
    cached->run(1);
    const std::vector<float> actual = floats(*cached, "net/second.output");
    for (int i = 0; i < sequence_rows * sequence_width; ++i) {
      const int place = (i / sequence_width * sequence_steps + time) * sequence_width + i % sequence_width;
      EXPECT_NEAR(actual[i], expected[place], 1e-5) << "time step " << time;
    }
  }
  for (const char* weights : {"net/placed.weights", "net/first.input_weights", "net/second.input_bias"})
    expect_near(floats(*cached, weights), floats(*whole, weights));
}

TEST(Attention, TheCacheGivesTheWholeSequencesOutputAndGradient) {
  for (const char* attention : {"rotary: false", "rotary: true, memory: 9"})
    expect_cache_to_match_sequence(on_cpu, attention);
}

TEST(Attention, GpuCacheGivesTheWholeSequencesOutputAndGradient) {
  SKIP_WITHOUT_GPU();
  for (const ExecutorKind executor : {ExecutorKind::stepwise, ExecutorKind::graph, ExecutorKind::resident})
    expect_cache_to_match_sequence({DeviceKind::cuda, executor}, "rotary: true");
}

TEST(Attention, AFullCacheSlidesOnlyIfItsMemoryIsGiven) {
  const auto project = [](const char* shape, const char* more) {
    return fmt::format(
        "nodes: {{x: {{type: Constant, value: 0, shape: {}}},"
        "  it: {{type: Attention, heads: 2, rotary: true, causal: true, {} inputs: x}}}}",
        shape, more);
  };
  const auto sliding = simulate(project("[2, 8]", "memory: 3,"));
  for (int time = 0; time < 1000; ++time) {
    give_input(*sliding, time, 1);
    sliding->run(1);
  }
  const auto last = simulate(project("[2, 3, 8]", ""));
  give_input(*last, 997, 3);
  last->run(1);
  const std::vector<float> expected = floats(*last, "it.output");
  const std::vector<float> actual = floats(*sliding, "it.output");
  expect_near({actual.end() - sequence_width, actual.end()}, {expected.end() - sequence_width, expected.end()});

  const auto unbounded = simulate(project("[2, 8]", ""));
  unbounded->run(256);
  EXPECT_THROW(unbounded->run(1), Halt);
}

TEST(Attention, PositionsThatRunOutEndTheRun) {
  const auto simulation =
      simulate("nodes: {x: {type: Constant, value: 0, shape: [2, 8]}, it: {type: Positions, length: 4, inputs: x}}");
  simulation->run(4);
  EXPECT_THROW(simulation->run(1), Halt);
}

TEST(Attention, WhatCannotWorkIsRefused) {
  const auto problem = [](const std::string& node) {
    return diagnostics_of(
        "nodes: {x: {type: Constant, value: 0, shape: [2, 5, 6]}, v: {type: Constant, value: 0, shape: [2, 6]},"
        "  n: {type: Constant, value: 1, shape: [2, 1]}, it: {" +
        node + "}}");
  };
  EXPECT_TRUE(contains(problem("type: Attention, heads: 4, inputs: x"), "4 heads must divide the input's 6 features"));
  EXPECT_TRUE(contains(problem("type: Attention, heads: 2, rotary: true, inputs: x"), "each head has 3"));
  EXPECT_TRUE(contains(problem("type: Attention, heads: 2, inputs: [x, v]"), "the context must be [2, time, 6]"));
  EXPECT_TRUE(contains(problem("type: Attention, heads: 2, causal: true, inputs: [v, x]"), "cannot be causal"));
  EXPECT_TRUE(
      contains(problem("type: Attention, heads: 2, inputs: {input: v, length: n}"), "'length' is for sequences"));
  EXPECT_TRUE(contains(problem("type: Positions, length: 4, inputs: x"), "the input has 5 time steps"));
  EXPECT_TRUE(contains(problem("type: GroupNorm, groups: 4, inputs: x"), "4 groups must divide"));
}

}  // namespace
}  // namespace ganglion::test
