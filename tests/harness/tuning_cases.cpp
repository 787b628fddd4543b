#include <fmt/core.h>

#include "tests/harness/cases.hpp"

namespace ganglion::test {

void add_tuning_cases(std::vector<Case>& cases) {
  const std::string worth = "worth: {type: Random, shape: [BATCH, 1], low: 0.1, high: 2}";
  const auto add = [&](const char* name, const char* units, const char* loss, const char* data, const char* network) {
    cases.push_back({.name = name,
                     .nodes = fmt::format("out: {{type: Dense, units: {}, inputs: stem}},"
                                          "loss: {{type: Loss, {}, inputs: [out, data.targets, worth]}}",
                                          units, loss),
                     .network = network,
                     .data = data,
                     .sources = worth});
  };
  add("weighted_classes", "3", "kind: softmax_cross_entropy, class_weights: [0.5, 1, 3], label_smoothing: 0.1",
      "shape: [5], random_classes: 3", "rate: 0.01");
  add("weighted_wide_classes", "WIDTH", "kind: softmax_cross_entropy, class_weights: {0: 3}, label_smoothing: 0.1",
      "shape: [5], random_classes: WIDTH", "rate: 0.01");
  cases.back().has_kinks = true;  // its accuracy jumps where two of the many classes nearly tie
  add("weighted_sequences", "3", "kind: softmax_cross_entropy, class_weights: balanced",
      "shape: [4, 5], random_classes: 3, random_targets: [4]", "rate: 0.01");
  add("weighted_binary", "1", "kind: sigmoid_cross_entropy, class_weights: [0.5, 3], label_smoothing: 0.2",
      "shape: [5], random_classes: 2", "rate: 0.001");
  add("weighted_in_a_window", "3", "kind: squared", "shape: [5], random_targets: [3]", "rate: 0.001, window: 2");
  cases.push_back({.name = "weighted_trained_targets",
                   .nodes = "other: {type: Dense, units: WIDTH, activation: sigmoid, inputs: data},"
                            "loss: {type: Loss, inputs: [stem, other, worth]},"
                            "second: {type: Loss, kind: sigmoid_cross_entropy, class_weights: {0: 2},"
                            "         label_smoothing: 0.2, inputs: [stem, other]}",
                   .sources = worth});
  const char* layer = "it: {type: Dense, units: 7, activation: tanh, inputs: stem}";
  cases.push_back({"tuned_rates", layer, "rate: 0.001, momentum: 0.5, rate_factors: {stem: 0.1, head: 2}"});
  cases.push_back({"tuned_frozen", layer, "rate: 0.001, freeze: it"});
}

}  // namespace ganglion::test
