#include <algorithm>
#include <cmath>

#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

std::string classifier(const std::string& data = "batch: 4", const std::string& hidden = "",
                       const std::string& network = "") {
  return "nodes:\n"
         "  data: {type: Dataset, values: &x [[0, 1], [1, 0], [1, 1], [2, 0], [0, 3]], target_values: &y [0, 1, 2, 1, "
         "0],\n"
         "         test_values: *x, test_target_values: *y, " +
         data +
         "}\n"
         "  net:\n    type: Network\n    " +
         network +
         "\n    nodes:\n"
         "      hidden: {type: Dense, units: 4, activation: tanh, inputs: data, " +
         hidden +
         "}\n"
         "      drop: {type: Dropout, inputs: hidden}\n"
         "      out: {type: Dense, units: 3, inputs: drop}\n"
         "      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}\n";
}

TEST(Simulation, IgnoresKeyOrderAndPlainGroups) {
  const std::string data = "data: {type: Dataset, values: [[1, 2], [3, 4]]}";
  const std::string a = "a: {type: Dense, units: 2, inputs: data}";
  const auto trained = [&](const std::string& nodes) {
    const auto simulation = simulate("nodes: {" + data + ", net: {type: Network, nodes: {" + nodes + "}}}");
    simulation->run(4);
    return floats(*simulation, "net/a.weights");
  };
  const std::string b = "b: {type: Activation, activation: tanh, inputs: a}";
  const std::vector<float> expected = trained(a + ", " + b + ", loss: {type: Loss, inputs: [b, data]}");
  EXPECT_EQ(trained("loss: {type: Loss, inputs: [g/b, data]}, g: {type: Group, nodes: {" + b + "}}, " + a), expected);
}

TEST(Simulation, ASwitchedOffUpdateFreezesOnlyItsLayer) {
  const auto simulation = simulate(classifier("batch: 4", "tasks: {update: false}"));
  const std::vector<float> hidden = floats(*simulation, "net/hidden.weights");
  const std::vector<float> out = floats(*simulation, "net/out.weights");
  simulation->run(3);
  EXPECT_EQ(floats(*simulation, "net/hidden.weights"), hidden);
  EXPECT_NE(floats(*simulation, "net/out.weights"), out);
}

TEST(Simulation, WithoutLearningOnlyRunsForward) {
  const auto simulation = simulate(classifier("batch: 4", "", "learn: false"));
  const std::vector<float> out = floats(*simulation, "net/out.weights");
  simulation->run(3);
  EXPECT_EQ(floats(*simulation, "net/out.weights"), out);
  EXPECT_EQ(floats(*simulation, "net/drop.output"), floats(*simulation, "net/hidden.output"));
}

TEST(Evaluation, CountsEachRowOnceAtAnyBatch) {
  const std::vector<Score> whole = simulate(classifier("batch: 5"))->evaluate();
  for (const char* batch : {"batch: 1", "batch: 3", "batch: 8"}) {
    const std::vector<Score> scores = simulate(classifier(batch))->evaluate();
    ASSERT_EQ(scores.size(), 6);
    EXPECT_NEAR(scores[0].value, whole[0].value, 1e-6);
    for (std::size_t index = 1; index < scores.size(); ++index) EXPECT_EQ(scores[index].value, whole[index].value);
  }
}

TEST(Evaluation, SaysWhenDataSetsDoNotAgree) {
  const auto model = [](const std::string& inputs) {
    return model_of(
        "nodes: {a: {type: Dataset, values: [1], test_values: [2, 3]}, b: {type: Dataset, values: [1], test_values: "
        "[1]},"
        "c: {type: Dataset, values: [1]}, loss: {type: Loss, inputs: " +
        inputs + "}}");
  };
  EXPECT_TRUE(contains(refusal([&] { check_test_data(model("[a, b]")); }), "'a' has 2 test rows"));
  for (const char* inputs : {"[a, c]", "[c, a]"}) {
    EXPECT_EQ(check_test_data(model(inputs)),
              std::vector<std::string>{"'c' has no test data, so 'loss' is evaluated with its training rows"});
  }
}

TEST(Evaluation, TakesALossOnWeightsWhole) {
  const auto simulation = simulate(classifier("batch: 4", "", "learn: false") +
                                   "      zero: {type: Constant, shape: [4, 2]}\n"
                                   "      size: {type: Loss, inputs: [hidden.weights, zero]}");
  simulation->run(1);
  const std::vector<Score> scores = simulation->evaluate();
  EXPECT_NEAR(std::ranges::find(scores, "net/size.value", &Score::address)->value,
              floats(*simulation, "net/size.value")[0], 1e-6);
}

TEST(Evaluation, LeavesTheRunAsItWas) {
  const auto plain = simulate(classifier());
  const auto evaluated = simulate(classifier());
  plain->run(6);
  evaluated->run(3);
  evaluated->evaluate();
  evaluated->run(3);
  EXPECT_EQ(floats(*evaluated, "net/hidden.weights"), floats(*plain, "net/hidden.weights"));
}

TEST(Dataset, ShufflesEachEpochAnewAndLosesNoRow) {
  const auto simulation = simulate(
      "nodes: {data: {type: Dataset, values: &x [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10], target_values: *x, batch: 2}}",
      {.backend = on_cpu, .tracked = {{"data.features"}, {"data.targets"}}});
  Trace trace;
  simulation->run(11, [&](const Trace& part) { trace = part; });
  const std::vector<float> rows = floats(trace.blocks.at(0));
  EXPECT_EQ(rows, floats(trace.blocks.at(1)));
  const std::vector<float> all{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  EXPECT_TRUE(std::is_permutation(all.begin(), all.end(), rows.begin()));
  EXPECT_TRUE(std::is_permutation(all.begin(), all.end(), rows.begin() + 11));
  EXPECT_FALSE(std::equal(rows.begin(), rows.begin() + 11, rows.begin() + 11));
}

TEST(Loss, ReportsPredictionAndAccuracyOfKnownRows) {
  const auto simulation = simulate(
      "nodes:\n  y: {type: Constant, value: [[0, 1], [2, 0], [0, 0], [1, 0]]}\n"
      "  t: {type: Constant, value: [[1], [1], [.nan], [0]]}\n"
      "  loss: {type: Loss, kind: softmax_cross_entropy, inputs: [y, t]}");
  simulation->run(1);
  EXPECT_FLOAT_EQ(floats(*simulation, "loss.accuracy")[0], 2.0F / 3);
  EXPECT_FLOAT_EQ(floats(*simulation, "loss.prediction")[1], 1 / (1 + std::exp(-1.0F)));
  EXPECT_FLOAT_EQ(floats(*simulation, "loss.value")[0],
                  (2 * std::log1p(std::exp(-1.0F)) + std::log1p(std::exp(2.0F))) / 3);
}

TEST(Plan, FusesAClassifierIntoThreeDependentPhases) {
  const auto simulation = simulate(
      "nodes:\n  data: {type: Dataset, random_rows: 99, shape: 501, random_classes: 7, batch: 45}\n"
      "  net: {type: Network, optimizer: adam, nodes: {a: {type: Dense, units: 90, activation: gelu, inputs: data},\n"
      "    b: {type: Dense, units: 7, inputs: a}, loss: {type: Loss, kind: softmax_cross_entropy, inputs: [b, "
      "data.targets]}}}",
      {.backend = on_cpu, .observe_outputs = false});
  EXPECT_EQ(simulation->plan().phases.size(), 1 + 3);  // the first only fetches the batch
}

TEST(Simulation, ANanAtTheEndOfALargeWeightIsFound) {
  const auto simulation = simulate(R"(nodes:
  data: {type: Dataset, random_rows: 2, shape: [1100], random_targets: [1001]}
  net: {type: Network, nodes: {out: {type: Dense, units: 1001, inputs: data}, loss: {type: Loss, inputs: [out, data.targets]}}}
)",
                                   {.backend = on_cpu, .stops_at_nan = true});
  simulation->run(1);
  simulation->check_weights();
  Array weights = simulation->read("net/out.weights");
  weights.values<float>().back() = NAN;
  simulation->write("net/out.weights", weights);
  EXPECT_THROW(simulation->check_weights(), Diverged);
}

}  // namespace
}  // namespace ganglion::test
