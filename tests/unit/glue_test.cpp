#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

// Every step's values of `it`, one after another. `x` runs through the values given.
std::vector<float> trace_of(const std::string& nodes, const std::string& values, int steps,
                            const std::string& block = "it.output") {
  const auto simulation = simulate("nodes: {x: {type: Dataset, shuffle: false, values: " + values + "}, " + nodes + "}",
                                   {.backend = on_cpu, .tracked = {block}});
  std::vector<float> all;
  simulation->run(steps, [&](const Trace& trace) { all = floats(trace.blocks[0]); });
  return all;
}

TEST(Sums, OfMillionsOfValuesKeepTheirDigits) {
  const std::vector<float> mean = trace_of(
      "c: {type: Constant, value: 0.1, shape: [1, 4000001]}, it: {type: Reduce, kind: mean, inputs: c}", "[0]", 1);
  EXPECT_NEAR(mean.at(0), 0.1, 1e-6);
}

TEST(Softplus, KeepsItsDigitsFarBelowZero) {
  const std::vector<double> inputs{-80, -30, -17, -16, -12, -5, -0.5, 0, 3, 90};
  const std::vector<float> outputs = trace_of("it: {type: Activation, activation: softplus, inputs: x}",
                                              "[[-80, -30, -17, -16, -12, -5, -0.5, 0, 3, 90]]", 1);
  for (std::size_t i = 0; i < inputs.size(); ++i)
    EXPECT_NEAR(outputs.at(i) / std::log1p(std::exp(inputs[i])), 1, 1e-6) << inputs[i];
}

TEST(Expression, FollowsPythonsRules) {
  const std::vector<std::pair<std::string, float>> table{{"1 + 2 * x", 7},
                                                         {"-x^2", -9},
                                                         {"2**-1", 0.5},
                                                         {"2^x^2", 512},
                                                         {"x - 1 - 1", 1},
                                                         {"-7 % x", 2},
                                                         {"not x > 5 and x", 1},
                                                         {"0 or x < 3", 0},
                                                         {"(x >= 3) + (x != 3)", 1},
                                                         {"round(x - 0.5)", 2},
                                                         {"clamp(x, 0, 1e0)", 1},
                                                         {"where(isnan(sqrt(-x)), .5, 9)", 0.5},
                                                         {"ceil(pi) * sign(-x)", -4}};
  for (const auto& [formula, value] : table) {
    expect_near(trace_of("it: {type: Expression, inputs: x, formula: '" + formula + "'}", "[3]", 1), {value});
  }
  expect_near(trace_of("it: {type: Expression, formula: step * 2}", "[0]", 3), {0, 2, 4});
  expect_near(
      trace_of("c: {type: Constant, value: [[10], [20]]}, it: {type: Expression, formula: x + y, inputs: [x, c]}",
               "[[1, 2]]", 1),
      {11, 12, 21, 22});
}

TEST(Expression, SaysWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> table{{"x +", "ends too early"},
                                                               {"2 x", "goes wrong at 'x': an operator is missing"},
                                                               {"x = 1", "a comparison is written =="},
                                                               {"sqr(x)", "Did you mean 'sqrt'?"},
                                                               {"stpe", "Did you mean 'step'?"},
                                                               {"min(x)", "takes 2 arguments"},
                                                               {"0 < x < 1", "do not chain"},
                                                               {"x + y", "the shapes [1, 2] and [1, 3] do not fit"},
                                                               {std::string(5000, '('), "nest more than 100 deep"},
                                                               {std::string(5000, '-'), "more than 1000 operators"}};
  for (const auto& [formula, message] : table) {
    EXPECT_TRUE(
        contains(diagnostics_of("nodes: {a: {type: Constant, shape: [1, 2]}, b: {type: Constant, shape: [1, 3]},"
                                "it: {type: Expression, inputs: [a, b], formula: '" +
                                formula + "'}}"),
                 message));
  }
}

TEST(Glue, GivesTheRightValuesOverTime) {
  struct Row {
    const char* node;
    const char* input;
    int steps;
    std::vector<float> expected;
  };
  const std::vector<Row> table{
      {"Delay, steps: 2, initial: 9, inputs: x", "[1, 2, 3]", 5, {9, 9, 1, 2, 3}},
      {"RunningAverage, rate: 0.5, inputs: x", "[2, 4, 7]", 3, {2, 3, 5}},
      {"WindowAverage, steps: 2, inputs: x", "[2, 4, 8]", 3, {2, 3, 6}},
      {"History, steps: 2, inputs: x", "[1, 2, 3]", 3, {0, 1, 1, 2, 2, 3}},
      {"History, steps: 2, inputs: [x, x]", "[0.25, 0.5, 3]", 3, {0, 0.25, 0.25, 0.5, 0, 3}},
      {"Edge, inputs: x", "[1, 1, 0, 1]", 4, {1, 0, 0, 1}},
      {"Edge, kind: falling, inputs: x", "[1, 1, 0, 0]", 4, {0, 0, 1, 0}},
      {"PID, proportional: 2, integral: 1, derivative: 3, interval: 0.5, limit: 12, inputs: x",
       "[1, 2, 9]",
       3,
       {2.5, 11.5, 12}},
      {"EpisodeAverage, episodes: 2, inputs: [x, x]", "[0.5, 2, 1, 0.5, 4]", 5, {0, 2.5, 1.75, 1.75, 2.75}},
      {"Gate, inputs: [x, x]", "[0.5, 2]", 2, {0, 2}},
      {"Reduce, kind: argmax, inputs: x", "[[1, 5, 5]]", 1, {1}},
      {"Reduce, kind: norm, inputs: x", "[[3, -4]]", 1, {5}},
      {"Reduce, kind: min, inputs: x", "[[3, -4]]", 1, {-4}},
      {"Slice, start: 1, end: -1, inputs: x", "[[1, 2, 3, 4]]", 1, {2, 3}},
      {"OneHot, classes: 3, inputs: x", "[2, 0]", 2, {0, 0, 1, 1, 0, 0}},
      {"MatMul, transpose: true, inputs: [x, x]", "[[3, 4]]", 1, {25}},
      {"Sample, temperature: 0, inputs: x", "[[1, 3, 2]]", 3, {1, 1, 1}},
      {"ChooseAction, exploration: 0, inputs: x", "[[1, 2, 3], [5, 4, 3]]", 2, {2, 0}},
      {"Resize, size: [1, 4], inputs: x", "[[[[0, 4]]]]", 1, {0, 1, 3, 4}},
      {"Resize, size: [1, 3], method: nearest, inputs: x", "[[[[1, 2]]]]", 1, {1, 1, 2}},
      {"Crop, size: [1, 2], corner: [1, 1], inputs: x", "[[[[1, 2, 3], [4, 5, 6]]]]", 1, {5, 6}},
  };
  for (const Row& row : table) {
    SCOPED_TRACE(row.node);
    expect_near(trace_of(fmt::format("it: {{type: {}}}", row.node), row.input, row.steps), row.expected);
  }
}

TEST(Glue, DistancesAndFocus) {
  for (const auto& [kind, value] :
       {std::pair{"euclidean", 5.0F}, {"squared", 25.0F}, {"manhattan", 7.0F}, {"cosine", 1.0F}}) {
    expect_near(
        trace_of(
            fmt::format("y: {{type: Constant, value: [0, 4]}}, it: {{type: Distance, kind: {}, inputs: [x, y]}}", kind),
            "[[3, 0]]", 1),
        {value});
  }
  const auto focus = [](const std::string& position) {
    return trace_of("at: {type: Constant, value: " + position +
                        "}, half: {type: Constant, value: 0.5}, it: {type: Focuser, size: 1, inputs: [x, at, half]}",
                    "[[[[1, 2], [3, 4]]]]", 1);
  };
  expect_near(focus("[0.5, -0.5]"), {2});
  expect_near(focus("[0, 0]"), {2.5});
  expect_near(focus("[1, 0.5]"), {2});
}

TEST(Sample, DrawsByTheSoftmaxAtItsTemperature) {
  const std::vector<float> draws =
      trace_of("it: {type: Sample, from: probabilities, temperature: 0.5, inputs: x}", "[[1, 2, 0]]", 10000);
  EXPECT_NEAR(std::ranges::count(draws, 1), 8000, 160);
  EXPECT_EQ(std::ranges::count(draws, 2), 0);
}

TEST(Units, CountTheirOwnRuns) {
  const std::string counter = "nodes: {count: {type: Expression, formula: step + 1}}}";
  expect_near(trace_of("it: {type: If, inputs: x, " + counter, "[0, 1, 0, 1]", 4, "it/count.output"), {0, 1, 1, 2});
  expect_near(trace_of("it: {type: Loop, iterations: 3, " + counter, "[0]", 2, "it/count.output"), {3, 6});
  const std::string network =
      "one: {type: Constant, value: 1}, it: {type: Network, rate: 0.25, inputs: {learn: x}, nodes: {"
      "d: {type: Dense, units: 1, use_bias: false, initializer: zeros, inputs: one}, loss: {type: Loss, inputs: [d, "
      "one]}}}";
  expect_near(trace_of(network, "[0, 1, 0, 1]", 4, "it/d.weights"), {0, 0.5, 0.5, 0.75});
}

TEST(Units, AreEvaluatedOnlyIfEachRowCountsOnce) {
  const std::string data = "data: {type: Dataset, values: [1], test_values: [1, 2, 3]}";
  const std::string loss = "loss: {type: Loss, inputs: [data, zero]}";
  const auto evaluate = [](const std::string& nodes) {
    return simulate("nodes: {zero: {type: Constant}, " + nodes + "}")->evaluate().at(0).value;
  };
  EXPECT_DOUBLE_EQ(evaluate(data + ", l: {type: Loop, iterations: 2, nodes: {" + loss + "}}"), 14.0 / 3);
  EXPECT_DOUBLE_EQ(
      evaluate(data + ", d: {type: Delay, shape: [1, 1], inputs: data}, loss: {type: Loss, inputs: [d, zero]}"),
      5.0 / 3);
  EXPECT_TRUE(
      contains(refusal([&] { evaluate("l: {type: Loop, iterations: 2, nodes: {" + data + ", " + loss + "}}"); }),
               "each test row once"));
  EXPECT_TRUE(contains(refusal([&] { evaluate(data + ", i: {type: If, inputs: zero, nodes: {" + loss + "}}"); }),
                       "each test row once"));
}

TEST(Cycles, SayWhereADelayBelongs) {
  EXPECT_TRUE(contains(diagnostics_of("nodes: {d: {type: Delay, shape: [2, 2], initial: [[5], [6]], inputs: d}}"),
                       "not the end of [2, 2]"));
  EXPECT_TRUE(contains(diagnostics_of("nodes: {a: {type: Activation, inputs: b}, b: {type: Activation, inputs: a}}"),
                       "A Delay on the wire from 'b' to 'a' would mend it"));
  EXPECT_TRUE(contains(diagnostics_of("nodes: {a: {type: Activation, inputs: d}, d: {type: Delay, inputs: a}}"),
                       "Give 'd' a 'shape'"));
  EXPECT_TRUE(contains(diagnostics_of("nodes: {a: {type: Activation, inputs: l/d}, l: {type: Loop, iterations: 2, "
                                      "nodes: {d: {type: Delay, shape: 1, inputs: a}}}}"),
                       "outside the unit"));
  EXPECT_TRUE(contains(
      diagnostics_of("nodes: {x: {type: Constant, value: [1, 2]}, d: {type: Delay, shape: [1, 3], inputs: x}}"),
      "but the input has the shape [1, 2]"));
}

TEST(Groups, ComeFromAFileAsOftenAsWanted) {
  const TemporaryFolder folder;
  const std::string file =
      folder.write("part.yaml", "format: 1\nnodes:\n  out: {type: Expression, formula: 2 * x, inputs: given}\n");
  const std::string twice = "a: {type: Group, file: " + file +
                            ", inputs: {given: x}}, it: {type: Group, file: " + file + ", inputs: {given: a/out}";
  expect_near(trace_of(twice + "}", "[3]", 1, "it/out.output"), {12});
  expect_near(trace_of(twice + ", nodes: {out: {formula: x + 1}}}", "[3]", 1, "it/out.output"), {7});
  EXPECT_TRUE(contains(diagnostics_of("nodes: {a: {type: Group, file: " + file + "}}"),
                       "part.yaml:3: error: a/out: there is no node 'given'"));
  const std::string self = folder.write("self.yaml", "format: 1\nnodes: {again: {type: Group, file: self.yaml}}");
  EXPECT_TRUE(contains(diagnostics_of("nodes: {a: {type: Group, file: " + self + "}}"), "includes itself"));
}

TEST(Slider, TakesANewValueWhileRunning) {
  const auto simulation =
      simulate("nodes: {level: {type: Slider}, it: {type: Expression, formula: 2 * x, inputs: level}}");
  simulation->run(1);
  simulation->write("level.output", Array::of_floats({1, 1}, std::vector{0.25F}));
  simulation->run(1);
  expect_near(floats(*simulation, "it.output"), {0.5});
}

TEST(Agents, ATableLearnsAlongItsTraces) {
  const auto simulation = simulate(
      "nodes: {right: {type: Constant, value: 1}, world: {type: GridWorld, map: S.G, step_reward: 0, inputs: right},"
      "table: {type: QTable, actions: 2, rate: 0.5, discount: 0.8, lambda: 0.5, inputs: [world, right, world.reward, "
      "world.terminal, world.start]}}");
  simulation->run(4);
  expect_near(floats(*simulation, "table.weights"), {0, 0.2, 0, 0.5, 0, 0});
  expect_near(floats(*simulation, "world.start"), {1});
}

TEST(Agents, ReplayHoldsOnlyRealTransitions) {
  const auto simulation = simulate(
      "nodes: {moves: {type: Random, distribution: integer, low: 1, high: 3, shape: [3, 1]},"
      "world: {type: GridWorld, map: S.G, inputs: moves},"
      "replay: {type: Replay, capacity: 16, batch: 200, inputs: [world, moves, world.reward, world.terminal, "
      "world.start]}}");
  simulation->run(30);
  const auto recalled = [&](const std::string& part, int row) { return floats(*simulation, "replay." + part).at(row); };
  int ends = 0;
  for (int row = 0; row < 200; ++row) {
    EXPECT_EQ(recalled("next_observation", row), recalled("observation", row) + (recalled("action", row) == 1 ? 1 : 0));
    EXPECT_EQ(recalled("terminal", row), recalled("next_observation", row) == 2 ? 1 : 0);
    ends += recalled("reward", row) == 1 ? 1 : 0;
  }
  EXPECT_GT(ends, 0);
}

TEST(Agents, TargetsAndFollowingWeights) {
  const std::vector<float> target = trace_of(
      "zero: {type: Constant}, one: {type: Constant, value: 1}, other: {type: Constant, value: [1, 0]},"
      "it: {type: QTarget, discount: 0.5, inputs: [x, one, one, zero, other]}",
      "[[4, 8]]", 1);
  EXPECT_TRUE(std::isnan(target[0]));
  EXPECT_EQ(target[1], 3);
  // The leader's weight is 0.5, 0.75, 0.875 after its updates.
  expect_near(
      trace_of(
          "a: {type: Network, rate: 0.25, nodes: {d: {type: Dense, units: 1, use_bias: false, initializer: zeros, "
          "inputs: x}, loss: {type: Loss, inputs: [d, x]}}},"
          "it: {type: Dense, units: 1, use_bias: false, follow: a/d, follow_rate: 0.5, follow_period: 2, inputs: a/d}",
          "[1]", 3, "it.weights"),
      {0.5, 0.5, 0.6875});
}

}  // namespace
}  // namespace ganglion::test
