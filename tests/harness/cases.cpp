#include "tests/harness/cases.hpp"

#include <fmt/core.h>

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
  for (const auto add : {add_dense, add_activations, add_joins, add_losses, add_noise, add_optimizers}) add(cases);
  return cases;
}

}  // namespace ganglion::test
