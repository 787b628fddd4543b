#include <algorithm>
#include <cmath>
#include <utility>

#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

TEST(Windows, EqualStatefulSequencesOnTheSameData) {
  for (const std::string cell :
       {"LSTM, cells_per_block: 2, peepholes: true", "GRU", "RNN", "DarknetRNN, units: 3, shortcut: true"}) {
    SCOPED_TRACE(cell);
    const auto model = [&](const std::string& data, const std::string& network) {
      return simulate("nodes: {data: {type: Wave, period: 9.7, batch: 3" + data + "}, net: {type: Network, rate: 0.05" +
                      network +
                      ", nodes: {"
                      "stem: {type: Dense, units: 4, activation: tanh, inputs: data}, cell: {type: " +
                      cell +
                      ", cells: 6, stateful: true, inputs: stem},"
                      "out: {type: Dense, units: 1, inputs: cell}, loss: {type: Loss, inputs: [out, data.targets]}}}}");
    };
    const auto sequences = model(", window: 5", "");
    const auto steps = model("", ", window: 5");
    const std::vector<float> start = floats(*steps, "net/cell.recurrent_weights");
    sequences->run(4);
    steps->run(4);
    EXPECT_EQ(floats(*steps, "net/cell.recurrent_weights"), start);
    steps->run(16);
    EXPECT_NE(floats(*steps, "net/cell.recurrent_weights"), start);
    for (const Block& block : steps->model().blocks) {
      if (block.role == Role::weight) expect_near(floats(*steps, block.address), floats(*sequences, block.address));
    }
  }
}

TEST(Schedules, TellFromWhichUpdateOnTheRateIsZero) {
  const auto network = [](const std::string& settings) {
    return simulate("steps: 10\nnodes: {x: {type: Constant, value: 1}, net: {type: Network, " + settings +
                    ", nodes: {out: {type: Dense, units: 1, inputs: x}, loss: {type: Loss, inputs: [out, x]}}}}");
  };
  const auto end_of = [](const Simulation& simulation) {
    return simulation.model().training[simulation.model().graph.by_address.at("net")].rate_ends_after;
  };
  for (const auto& [settings, updates] : {std::pair{"schedule: cosine", 10},
                                          {"schedule: linear, warmup_steps: 2, decay_steps: 3", 5},
                                          {"schedule: exponential", 440},
                                          {"schedule: step, decay_steps: 2, decay_factor: 0.001", 30}}) {
    const auto simulation = network(settings);
    EXPECT_EQ(end_of(*simulation), updates) << settings;
    simulation->run(updates + 1);
    EXPECT_EQ(floats(*simulation, "net.current_rate")[0], 0) << settings;
  }
  for (const char* settings : {"schedule: constant", "schedule: cosine, final_rate: 1e-5",
                               "schedule: cosine, learn: false", "schedule: exponential, decay_factor: 1"})
    EXPECT_FALSE(end_of(*network(settings))) << settings;
}

constexpr const char* normalized = R"(nodes:
  data: {type: Dataset, values: [1, 3], test_values: [5], batch: 2, shuffle: false}
  zero: {type: Constant, shape: [2, 1]}
  net:
    type: Network
    rate: 0
    nodes:
      norm: {type: BatchNorm, momentum: 1, inputs: data}
      loss: {type: Loss, inputs: [norm, zero]}
)";

TEST(BatchNorm, EvaluatesWithItsStoredStatisticsAndLeavesThemAlone) {
  const auto simulation = simulate(normalized);
  simulation->run(1);
  EXPECT_NEAR(simulation->evaluate().at(0).value, (5.0 - 2) * (5 - 2) / 2, 1e-4);
  EXPECT_EQ(floats(*simulation, "net/norm.mean"), std::vector<float>{2});
  EXPECT_EQ(floats(*simulation, "net/norm.variance"), std::vector<float>{2});
}

TEST(Evaluation, LeavesAWindowAndItsStateAsTheyWere) {
  const std::string project =
      "nodes: {data: {type: Wave, test_steps: 7}, net: {type: Network, window: 4, nodes: {"
      "cell: {type: LSTM, cells: 1, inputs: data}, loss: {type: Loss, inputs: [cell, data.targets]}}}}";
  const auto plain = simulate(project);
  const auto evaluated = simulate(project);
  plain->run(9);
  evaluated->run(6);
  evaluated->evaluate();
  evaluated->run(3);
  EXPECT_EQ(floats(*evaluated, "net/cell.recurrent_weights"), floats(*plain, "net/cell.recurrent_weights"));
}

TEST(Gaussian, GeneratesItsNoiseAndStopsTheUpdate) {
  const auto simulation = simulate(
      "nodes: {on: {type: Constant, value: 1}, noise: {type: Random, shape: [1, 1]}, net: {type: Network, nodes: {"
      "code: {type: Dense, units: 2, inputs: on}, z: {type: Gaussian, inputs: [code, on, noise]},"
      "out: {type: Dense, units: 1, inputs: z}, loss: {type: Loss, inputs: [out, on]}}}}");
  const std::vector<float> start = floats(*simulation, "net/out.weights");
  simulation->run(2);
  EXPECT_EQ(floats(*simulation, "net/z.output"), floats(*simulation, "noise.output"));
  EXPECT_EQ(floats(*simulation, "net/z.kl"), std::vector<float>{0});
  EXPECT_EQ(floats(*simulation, "net/out.weights"), start);
}

TEST(Gaussian, GeneratingIsInference) {
  const auto simulation = simulate(
      "nodes: {on: {type: Constant, value: 1}, x: {type: Constant, shape: [8, 2]}, net: {type: Network, nodes: {"
      "z: {type: Gaussian, inputs: [x, on]}, drop: {type: Dropout, inputs: z}, norm: {type: BatchNorm, inputs: "
      "drop}}}}");
  simulation->run(2);
  EXPECT_EQ(floats(*simulation, "net/drop.output"), floats(*simulation, "net/z.output"));
  EXPECT_EQ(floats(*simulation, "net/norm.variance"), std::vector<float>{1});
}

TEST(Windows, KeepAnotherNetworksChangingWeights) {
  const auto trained = [](const std::string& source) {
    const auto simulation = simulate(
        "nodes: {x: {type: Constant, value: 1}, copy: {type: Activation, inputs: first/d.weights},"
        "first: {type: Network, rate: 0.1, nodes: {d: {type: Dense, units: 1, inputs: x}, loss: {type: Loss, inputs: "
        "[d, x]}}},"
        "net: {type: Network, window: 3, nodes: {d: {type: Dense, units: 1, inputs: " +
        source + "}, loss: {type: Loss, inputs: [d, x]}}}}");
    simulation->run(3);
    return floats(*simulation, "net/d.weights");
  };
  EXPECT_EQ(trained("first/d.weights"), trained("copy"));
}

TEST(Wave, PutsAnEdgeOnItsSample) {
  const auto simulation = simulate("nodes: {data: {type: Wave, form: square, period: 10, phase: 0.7, window: 10}}");
  simulation->run(3);
  EXPECT_EQ(floats(*simulation, "data.features"), (std::vector<float>{-1, -1, -1, 1, 1, 1, 1, 1, -1, -1}));
}

TEST(Text, RowsReadOnThroughTheirOwnParts) {
  const auto simulation =
      simulate("nodes: {data: {type: Text, text: abcdefghé, window: 2, batch: 2, shuffle: false, held_out: 0}}");
  EXPECT_EQ(floats(*simulation, "data.alphabet").back(), 0xE9);
  simulation->run(1);
  EXPECT_EQ(floats(*simulation, "data.codes"), (std::vector<float>{0, 1, 4, 5}));
  simulation->run(1);
  EXPECT_EQ(floats(*simulation, "data.targets"), (std::vector<float>{3, 4, 7, 8}));
  EXPECT_EQ(floats(*simulation, "data.features").at(2), 1);
}

TEST(Text, TrainsOnEveryWindowOfItsStartAndEvaluatesEachOfItsTailOnce) {
  const auto simulation = simulate(
      "nodes: {data: {type: Text, text: abcdefghijklmnopqrstuv, window: 2, batch: 3, held_out: 0.5},"
      "ones: {type: Constant, value: 1, shape: [3, 2]}, sum: {type: Loss, kind: gradient, inputs: [data.targets, "
      "ones]}}",
      {.backend = on_cpu, .tracked = {{"data.codes"}}});
  std::vector<float> starts;
  simulation->run(3, [&](const Trace& trace) {
    for (int i = 0; i < 18; i += 2) starts.push_back(trace.blocks[0].values<float>()[i]);
  });
  std::ranges::sort(starts);
  EXPECT_EQ(starts, (std::vector<float>{0, 1, 2, 3, 4, 5, 6, 7, 8}));
  EXPECT_EQ(simulation->evaluate().at(0).value, (12 + 21) * 10 / 2 / 5);
}

TEST(Text, ReadsAFileAsPeopleSaveIt) {
  using namespace std::string_literals;
  const TemporaryFolder folder;
  const auto project = [&](const std::string& content) {
    return "nodes: {data: {type: Text, held_out: 0, file: '" + folder.write("text", content).string() + "'}}";
  };
  for (const std::string& content : {"a\né"s, "\xEF\xBB\xBF\x61\r\né"s, "\xFF\xFE\x61\0\r\0\n\0\xE9\0"s}) {
    EXPECT_EQ(floats(*simulate(project(content)), "data.alphabet"), (std::vector<float>{'\n', 'a', 0xE9}));
  }
  EXPECT_TRUE(contains(diagnostics_of(project("a\n\xE9 b")), "not UTF-8 text: line 2 holds the byte 0xe9"));
}

TEST(Wave, HasItsFormsAndLeadsWithItsTargets) {
  const float root = std::sqrt(0.5F);
  for (const auto& [form, values] :
       std::map<std::string, std::vector<float>>{{"sine", {0, root, 1, root, 0, -root, -1, -root}},
                                                 {"square", {1, 1, 1, 1, -1, -1, -1, -1}},
                                                 {"triangle", {0, 0.5, 1, 0.5, 0, -0.5, -1, -0.5}},
                                                 {"sawtooth", {0, 0.25, 0.5, 0.75, -1, -0.75, -0.5, -0.25}}}) {
    const auto simulation = simulate("nodes: {data: {type: Wave, period: 8, window: 8, ahead: 3, form: " + form + "}}");
    simulation->run(2);
    expect_near(floats(*simulation, "data.features"), values);
    EXPECT_NEAR(floats(*simulation, "data.targets")[0], values[3], 1e-6);
  }
}

TEST(Validation, NamesALayerThatCannotWork) {
  const std::vector<std::pair<std::string, std::string>> table{
      {"Convolution, filters: 2, size: 3, dilation: [1, 3], inputs: image",
       "its kernel spans 3 x 7, which is larger than the image of 4 x 5"},
      {"Pooling, size: 5, inputs: image", "its kernel spans 5 x 5"},
      {"Pooling, size: 2, padding: 2, inputs: image", "'padding' must be less than 'size'"},
      {"Convolution, filters: 2, size: 1, groups: 2, inputs: image",
       "2 groups must divide both the input's 3 channels"},
      {"Convolution, filters: 2, size: 1, inputs: sequence", "it needs images"},
      {"TransposedConvolution, filters: 2, size: 1, padding: 2, inputs: image", "'padding' cuts away the whole output"},
      {"LSTM, cells: 7, cells_per_block: 2, inputs: sequence", "blocks of 2 do not divide the 7 cells"},
      {"LSTM, cells: 2, learning: rtrl, inputs: sequence", "rtrl learns one time step at a time"},
      {"GRU, cells: 2, inputs: image", "it needs vectors or sequences"},
      {"RNN, cells: 2, inputs: [sequence, image]", "'reset' takes one value, or one for each of the 2 rows"},
      {"Gaussian, inputs: sequence", "the input must hold means and then as many log-variances"},
      {"Reshape, shape: [2, 4, 3], inputs: sequence", "a sample of the input [2, 4, 3] holds 12 values"},
      {"Embedding, units: 2, symbols: 3, inputs: three", "an index must be a whole number from 0 to 2"},
      {"Gaussian, sigma: 1, inputs: {input: sequence, noise: three}", "the noise has the shape [1, 1]"},
      {"Text, text: abc, window: 5", "a window of 5 needs 6 characters"},
  };
  for (const auto& [node, message] : table) {
    EXPECT_TRUE(contains(
        diagnostics_of(
            "nodes: {image: {type: Constant, shape: [2, 3, 4, 5]}, sequence: {type: Constant, shape: [2, 4, 3]},"
            "three: {type: Constant, value: 3}, it: {type: " +
            node + "}}"),
        "test.yaml:2: error: it: " + message));
  }
}

}  // namespace
}  // namespace ganglion::test
