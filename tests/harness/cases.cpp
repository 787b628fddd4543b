#include "tests/harness/cases.hpp"

#include <fmt/core.h>

#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

void add_dense(std::vector<Case>& cases) {
  cases.push_back({"dense", "it: {type: Dense, units: WIDTH, inputs: stem}"});
  cases.push_back(
      {"dense_without_bias", "it: {type: Dense, units: 7, use_bias: false, activation: sigmoid, inputs: stem}"});
  cases.push_back({"dense_shared",
                   "first: {type: Dense, units: WIDTH, activation: tanh, inputs: stem},"
                   "it: {type: Dense, units: WIDTH, share: first, inputs: first}"});
  cases.push_back({.name = "dense_sequence",
                   .nodes = "it: {type: Dense, units: 6, inputs: stem}",
                   .data = "shape: [4, 5], random_targets: [4, 3]"});
  cases.push_back(
      {.name = "dense_tall",
       .nodes = "loss: {type: Loss, inputs: [out, data.targets]}, out: {type: Dense, units: 4, inputs: data}",
       .data = "shape: [70, 256], random_targets: [70, 4]",
       .has_stem = false});
  cases.push_back({.name = "dense_image",
                   .nodes = "it: {type: Group}, loss: {type: Loss, inputs: [stem, data.targets]}",
                   .data = "shape: [2, 3, 4], random_targets: [WIDTH]"});
}

// Several curves to a case, side by side, since each case costs a compilation on the GPU.
void add_activations(std::vector<Case>& cases) {
  const auto add = [&](const char* name, const std::vector<std::string>& curves, bool has_kinks) {
    std::string nodes;
    std::string outputs;
    for (const std::string& curve : curves) {
      nodes += fmt::format("{0}: {{type: Activation, activation: {0}, inputs: stem}}, ", curve);
      outputs += curve + ",";
    }
    cases.push_back({.name = name,
                     .nodes = nodes + "it: {type: Join, inputs: [" + outputs + "]}",
                     .network = "rate: 0.0001",
                     .has_kinks = has_kinks});
  };
  add("squashing", {"identity", "sigmoid", "tanh", "lecun_tanh", "rational_sigmoid", "gaussian"}, false);
  add("smooth_rectifiers", {"gelu", "silu", "softplus", "elu"}, false);
  add("rectifiers", {"relu", "leaky_relu"}, true);
  cases.push_back({"softmax", "it: {type: Activation, activation: softmax, inputs: stem}", "rate: 0.5"});
  cases.push_back({"log_softmax", "it: {type: Dense, units: 5, activation: log_softmax, inputs: stem}"});
}

void add_joins(std::vector<Case>& cases) {
  for (const std::string operation : {"concat", "add", "subtract", "multiply", "maximum", "minimum"}) {
    cases.push_back({.name = "join_" + operation,
                     .nodes = fmt::format("other: {{type: Dense, units: WIDTH, inputs: data}},"
                                          "it: {{type: Join, operation: {}, inputs: [stem, other, level, stem]}}",
                                          operation),
                     .sources = "level: {type: Constant, value: 0.25, shape: [BATCH, WIDTH]}",
                     .has_kinks = operation.ends_with("imum")});
  }
}

void add_losses(std::vector<Case>& cases) {
  const auto add = [&](const char* name, const char* activation, const char* kind, const char* targets) {
    cases.push_back({.name = std::string("loss_") + name,
                     .nodes = fmt::format("out: {{type: Dense, units: WIDTH, activation: {}, inputs: data}},"
                                          "loss: {{type: Loss, kind: {}, inputs: [out, data.targets]}}",
                                          activation, kind),
                     .network = "rate: 0.01",
                     .data = std::string("shape: [5], ") + targets,
                     .has_stem = false});
  };
  add("huber", "identity", "huber, threshold: 0.4", "random_targets: [WIDTH]");
  add("gradient", "tanh", "gradient", "random_targets: [WIDTH]");
  add("probabilities", "sigmoid", "cross_entropy", "random_targets: [WIDTH]");
  add("logits", "identity", "sigmoid_cross_entropy", "random_targets: [WIDTH]");
  add("soft_targets", "identity", "softmax_cross_entropy", "random_targets: [WIDTH]");
  add("classes", "identity", "softmax_cross_entropy", "random_classes: WIDTH");
  cases.push_back({"trained_targets",
                   "other: {type: Dense, units: WIDTH, activation: sigmoid, inputs: data},"
                   "loss: {type: Loss, inputs: [stem, other]},"
                   "second: {type: Loss, kind: sigmoid_cross_entropy, inputs: [stem, other]},"
                   "third: {type: Loss, kind: huber, inputs: [other, stem]}"});
  // The second loss learns its target too, and has rows without one.
  const auto add_masked = [&](const char* name, const char* network) {
    cases.push_back({.name = name,
                     .nodes = "other: {type: Dense, units: WIDTH, activation: sigmoid, inputs: data},"
                              "target: {type: Expression, formula: 'where(y, x, nan)', inputs: [other, known]},"
                              "second: {type: Loss, inputs: [stem, target]}, it: {type: Join, inputs: [stem, other]}",
                     .network = network,
                     .sources = "known: {type: Random, distribution: bernoulli, probability: 0.7, shape: [BATCH, 1]}"});
  };
  add_masked("rows_without_targets", "rate: 0.001");
  add_masked("rows_without_targets_in_a_window", "rate: 0.001, window: 2");
}

void add_noise(std::vector<Case>& cases) {
  cases.push_back({"dropout", "it: {type: Dropout, rate: 0.3, inputs: stem}"});
  cases.push_back({.name = "random",
                   .nodes = "it: {type: Join, inputs: [stem, flat, bell, coin, dice]}",
                   .network = "rate: 0.0001",
                   .sources = "flat: {type: Random, shape: [BATCH, WIDTH], low: -1},"
                              "bell: {type: Random, shape: [BATCH, 3], distribution: normal},"
                              "coin: {type: Random, shape: [BATCH, 2], distribution: bernoulli},"
                              "dice: {type: Random, shape: [BATCH, 1], distribution: integer, high: 3}"});
}

// WIDTH is the number of channels, and 1025 of them are more than one part of the patches can hold.
void add_images(std::vector<Case>& cases) {
  const auto add = [&](const char* name, const std::string& nodes, bool has_kinks = false) {
    cases.push_back(
        {.name = name,
         .nodes = "planes: {type: Convolution, filters: WIDTH, size: 1, activation: tanh, inputs: data}," + nodes,
         .network = "rate: 0.0001",
         .data = "shape: [2, 5, 4], random_targets: [3]",
         .has_stem = false,
         .has_kinks = has_kinks});
  };
  add("convolution", "it: {type: Convolution, filters: 5, size: 3, padding: 1, inputs: planes}");
  add("convolution_grouped",
      "four: {type: Convolution, filters: 4, size: 1, use_bias: false, inputs: planes},"
      "it: {type: Convolution, filters: 6, groups: 2, size: 2, stride: [2, 1], dilation: [1, 2], padding: [1, 0, 0, "
      "2], inputs: four}");
  add("convolution_depthwise",
      "it: {type: Convolution, filters: WIDTH, groups: WIDTH, size: 3, stride: 2, padding: 1, inputs: planes}");
  add("transposed",
      "it: {type: TransposedConvolution, filters: 2, size: 3, stride: 2, padding: 1, output_padding: [0, 1], inputs: "
      "planes}");
  add("transposed_depthwise",
      "it: {type: TransposedConvolution, filters: WIDTH, groups: WIDTH, size: [1, 2], inputs: planes}");
  add("max_pooling", "it: {type: Pooling, size: 3, stride: 2, padding: [1, 0, 0, 1], inputs: planes}", true);
  add("convolution_pooled",
      "maps: {type: Convolution, filters: 7, size: 2, padding: 1, inputs: planes},"
      "it: {type: Pooling, size: 3, stride: 2, padding: [1, 0, 0, 1], inputs: maps}",
      true);
  add("average_pooling",
      "mean: {type: Pooling, kind: average, size: 2, padding: 1, inputs: planes},"
      "it: {type: Pooling, kind: average, global: true, inputs: mean}");
  add("sequences_of_images",
      "four: {type: Convolution, filters: 4, size: 1, inputs: planes},"
      "film: {type: Reshape, shape: [2, 2, 5, 4], inputs: four},"
      "maps: {type: Convolution, filters: 3, size: 2, padding: 1, activation: tanh, inputs: film},"
      "means: {type: Pooling, kind: average, size: 2, inputs: maps}, it: {type: Reshape, shape: [-1], inputs: means}");
  add("rearranged",
      "turned: {type: Transpose, axes: [2, 0, 1], inputs: planes}, times: {type: Reshape, shape: [4, -1], inputs: "
      "turned},"
      "back: {type: Reverse, inputs: times}, it: {type: Reshape, shape: [-1], inputs: back}");
  // Higher and wider than the CPU's bands of lines.
  add("resize_at_listed_rows",
      "few: {type: Convolution, filters: 2, size: 1, inputs: planes},"
      "it: {type: Resize, size: [3, 2], rows: [1, 0.25, 0], inputs: few}");
  add("convolution_large_image",
      "few: {type: Convolution, filters: 2, size: 1, inputs: planes}, large: {type: Resize, size: [37, 21], inputs: "
      "few},"
      "wide: {type: Convolution, filters: 2, size: [3, 2], dilation: [2, 3], padding: [3, 1, 0, 2], activation: tanh, "
      "inputs: large},"
      "it: {type: Pooling, kind: average, size: 4, inputs: wide}");
  add("convolution_large_unpadded",
      "few: {type: Convolution, filters: 2, size: 1, inputs: planes}, large: {type: Resize, size: [39, 22], inputs: "
      "few},"
      "wide: {type: Convolution, filters: 2, size: [3, 2], stride: [2, 1], dilation: [1, 3], activation: tanh, "
      "inputs: large},"
      "it: {type: Pooling, kind: average, size: 4, inputs: wide}");
  add("parameter",
      "gain: {type: Parameter, shape: [1, WIDTH, 1, 4], start: 0.7}, it: {type: Expression, formula: x * y + y, "
      "inputs: [planes, gain]}");
  add("batch_norm_image", "it: {type: BatchNorm, epsilon: 0.1, activation: tanh, inputs: planes}");
  add("layer_norm_image", "it: {type: LayerNorm, epsilon: 0.1, inputs: planes}");
}

// A large epsilon keeps a row or batch of one or three values from magnifying their rounding.
void add_norms(std::vector<Case>& cases) {
  cases.push_back({"batch_norm", "it: {type: BatchNorm, epsilon: 0.1, inputs: stem}"});
  cases.push_back({"layer_norm", "it: {type: LayerNorm, epsilon: 0.1, activation: tanh, inputs: stem}"});
  cases.push_back({"gaussian",
                   "code: {type: Join, inputs: [stem, stem]}, it: {type: Gaussian, kl_weight: 0.3, inputs: code}",
                   "rate: 0.0001"});
  cases.push_back({"gaussian_wired",
                   "other: {type: Dense, units: WIDTH, inputs: data},"
                   "it: {type: Gaussian, sigma: 0.5, kl_weight: 0.01, inputs: {input: stem, noise: other}}"});
  cases.push_back(
      {.name = "gaussian_generating",
       .nodes = "z: {type: Gaussian, sigma: 0.5, inputs: [stem, dream]}, late: {type: Activation, inputs: doubt},"
                "it: {type: Gaussian, sigma: 0.5, inputs: [z, late]}",
       .network = "rate: 0.0001",
       .sources = "dream: {type: Dataset, values: [0, 1, 0], shuffle: false}, doubt: {type: Dataset, values: [0, 0, 1, "
                  "0], shuffle: false}",
       .has_true_gradient = false});
}

void add_sources(std::vector<Case>& cases) {
  cases.push_back({.name = "categories",
                   .nodes = "last: {type: LastStep, inputs: table}, it: {type: Join, inputs: [stem, last]}",
                   .network = "rate: 0.0001",
                   .sources = fmt::format("table: {{type: Dataset, file: '{}', missing: mean, standardize: true, "
                                          "window: 2, horizon: 0, batch: BATCH}}",
                                          source_path("tests/fixtures/categories.csv").string())});
  cases.push_back({.name = "times",
                   .nodes = "it: {type: Join, inputs: [stem, times]}",
                   .network = "rate: 0.0001",
                   .sources = "times: {type: Dataset, standardize: true, batch: BATCH,"
                              "values: [[1700000050, 0.1], [1700000051, 0.7], [1700000055, 0.2], [1700000061, 0]]}"});
  cases.push_back(
      {.name = "text",
       .nodes =
           "embed: {type: Embedding, units: WIDTH, inputs: words.codes}, out: {type: Dense, inputs: [embed, words]},"
           "loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, words.targets]}",
       .sources = "words: {type: Text, text: the quick brown fox is naïve, window: 3, batch: BATCH}",
       .has_stem = false});
  cases.push_back(
      {.name = "wave",
       .nodes = "flat: {type: Reshape, shape: [-1], inputs: wave}, out: {type: Dense, units: WIDTH, inputs: flat},"
                "loss: {type: Loss, inputs: [out, wave.targets]}",
       .network = "rate: 0.0001",
       .sources = "wave: {type: Wave, period: 7.3, phase: 0.1, amplitude: 0.2, window: WIDTH, batch: BATCH}",
       .has_stem = false});
}

// With WIDTH cells, 1 and 33 stay on the chip, in one thread block, and 1025 fall back. The others need a cluster.
void add_recurrences(std::vector<Case>& cases) {
  const auto add = [&](const char* name, const char* cell, bool has_kinks = false) {
    cases.push_back(
        {.name = name,
         .nodes = fmt::format("few: {{type: Dense, units: 4, activation: tanh, inputs: data}},"
                              "cell: {{type: {}, inputs: [few, restart]}}, it: {{type: LastStep, inputs: cell}}",
                              cell),
         .network = "rate: 0.002",
         .data = "shape: [3, 5], random_targets: [3]",
         .sources = "restart: {type: Random, distribution: bernoulli, probability: 0.3, shape: [BATCH, 1]}",
         .has_stem = false,
         .has_kinks = has_kinks});
  };
  add("lstm", "LSTM, cells: WIDTH, stateful: true");
  add("lstm_blocks", "LSTM, cells: 150, cells_per_block: 3, peepholes: true");
  add("gru", "GRU, cells: WIDTH");
  add("gru_cluster", "GRU, cells: 101, stateful: true");
  add("classic_gru", "ClassicGRU, cells: WIDTH");
  add("classic_gru_stateful", "ClassicGRU, cells: 9, activation: sigmoid, stateful: true");
  add("rnn", "RNN, cells: WIDTH, activation: silu");
  add("darknet", "DarknetRNN, cells: 201, units: WIDTH, shortcut: true");
  add("darknet_norm", "DarknetRNN, cells: WIDTH, units: 5, batch_norm: true, epsilon: 0.5");
}

void add_windows(std::vector<Case>& cases) {
  const auto add = [&](const char* name, const char* nodes, const char* network, bool has_true_gradient) {
    cases.push_back({.name = name,
                     .nodes = nodes,
                     .network = network,
                     .sources = "restart: {type: Random, distribution: bernoulli, probability: 0.3, shape: [BATCH, 1]}",
                     .has_true_gradient = has_true_gradient});
  };
  add("window",
      "drop: {type: Dropout, inputs: stem}, cell: {type: LSTM, cells: 6, peepholes: true, inputs: [drop, restart]},"
      "old: {type: ClassicGRU, cells: 4, inputs: [cell, restart]}, it: {type: GRU, cells: 5, inputs: old}",
      "rate: 0.01, window: 2", true);
  add("window_of_sequences",
      "wide: {type: Dense, units: 12, inputs: stem}, times: {type: Reshape, shape: [3, 4], inputs: wide},"
      "cell: {type: RNN, cells: 7, stateful: true, inputs: [times, restart]}, it: {type: LastStep, inputs: cell}",
      "rate: 0.01, window: 2", true);
  add("window_with_cluster",
      "wide: {type: Dense, units: 12, inputs: stem}, times: {type: Reshape, shape: [3, 4], inputs: wide},"
      "cell: {type: LSTM, cells: 150, stateful: true, inputs: times}, it: {type: LastStep, inputs: cell}",
      "rate: 0.01, window: 2", true);
  add("window_of_images",
      "image: {type: Reshape, shape: [1, 1, -1], inputs: stem}, conv: {type: Convolution, filters: 3, size: 3, "
      "padding: 1, inputs: image},"
      "it: {type: BatchNorm, epsilon: 0.1, inputs: conv}",
      "rate: 0.0001, window: 2", true);
  add("rtrl",
      "it: {type: LSTM, cells: 6, cells_per_block: 2, peepholes: true, learning: rtrl, inputs: [stem, restart]}",
      "rate: 0.01", false);
}

void add_optimizers(std::vector<Case>& cases) {
  const auto add = [&](const char* name, const char* settings) {
    cases.push_back({.name = name,
                     .nodes = "it: {type: Dense, units: 9, inputs: stem}",
                     .network = settings,
                     .has_true_gradient = false});
  };
  add("momentum", "rate: 0.01, momentum: 0.9, l1: 0.01, l2: 0.1, schedule: step, decay_steps: 2");
  add("rmsprop", "optimizer: rmsprop, rate: 0.001, epsilon: 0.0001, momentum: 0.5, schedule: exponential");
  add("adadelta", "optimizer: adadelta, clip_value: 0.05, schedule: linear");
  add("adam", "optimizer: adam, epsilon: 0.0001, schedule: cosine, warmup_steps: 2");
  add("adamw", "optimizer: adamw, epsilon: 0.0001, clip_norm: 0.1");
}

}  // namespace

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const auto add : {add_dense, add_activations, add_joins, add_losses, add_noise, add_optimizers, add_images,
                         add_norms, add_attention_cases, add_sources, add_recurrences, add_windows, add_equations_cases,
                         add_simulator_cases, add_agent_cases})
    add(cases);
  add_product_cases(cases);
  add_augment_cases(cases);
  add_tuning_cases(cases);
  return cases;
}

}  // namespace ganglion::test
