// The parts of transformers. tests/cases/attention holds them against PyTorch.
#include "tests/harness/cases.hpp"

namespace ganglion::test {

void add_attention_cases(std::vector<Case>& cases) {
  const std::string narrow = "narrow: {type: Dense, units: 12, inputs: stem},";
  const auto add_on_sequences = [&](const char* name, const std::string& nodes, const std::string& sources = "") {
    cases.push_back({.name = name,
                     .nodes = narrow + nodes,
                     .network = "rate: 0.01",
                     .data = "shape: [4, 5], random_targets: [4, 3]",
                     .sources = sources});
  };
  add_on_sequences("attention_causal",
                   "placed: {type: Positions, length: 6, inputs: narrow},"
                   "it: {type: Attention, heads: 3, causal: true, rotary: true, inputs: placed}");
  add_on_sequences("attention_to_a_context",
                   "other: {type: Dense, units: 12, inputs: long},"
                   "it: {type: Attention, heads: 4, inputs: {input: narrow, context: other, length: count}}",
                   "long: {type: Random, shape: [BATCH, 7, 2], distribution: normal},"
                   "count: {type: Random, shape: [BATCH, 1], distribution: integer, high: 8}");
  cases.push_back({.name = "padded_sequences",
                   .nodes = "back: {type: Reverse, inputs: [stem, count]}, cell: {type: GRU, cells: 3, inputs: back},"
                            "it: {type: LastStep, inputs: [cell, count]}",
                   .data = "shape: [4, 5], random_targets: [3]",
                   .sources = "count: {type: Random, shape: [BATCH, 1], distribution: integer, high: 6}"});
  const auto add_padded = [&](const char* name, const std::string& layer, const std::string& loss,
                              const std::string& targets) {
    cases.push_back({.name = name,
                     .nodes = "it: {cells: 4, inputs: {input: stem, length: count}, " + layer +
                              "},"
                              "head: {type: Dense, units: 3, inputs: it},"
                              "loss: {type: Loss, inputs: {input: head, target: data.targets, length: count}, " +
                              loss + "}",
                     .data = "shape: [4, 5], " + targets,
                     .sources = "count: {type: Random, shape: [BATCH, 1], distribution: integer, low: 1, high: 6}"});
  };
  const std::string classes = "random_targets: [4], random_classes: 3";
  add_padded("padded_lstm", "type: LSTM", "kind: softmax_cross_entropy", classes);
  add_padded("padded_gru", "type: GRU", "kind: squared", "random_targets: [4, 3]");
  add_padded("padded_classic_gru", "type: ClassicGRU", "kind: sigmoid_cross_entropy", "random_targets: [4, 3]");
  add_padded("padded_rnn", "type: RNN", "kind: softmax_cross_entropy, label_smoothing: 0.1", classes);
  cases.push_back({.name = "attention_with_a_cache",
                   .nodes = narrow + "placed: {type: Positions, length: 40, inputs: [narrow, anew]},"
                                     "it: {type: Attention, heads: 2, rotary: true, memory: 3,"
                                     "     inputs: {input: placed, reset: anew}}",
                   .network = "rate: 0.01, window: 4",
                   .sources = "anew: {type: Random, shape: [BATCH, 1], distribution: bernoulli, probability: 0.2}"});
  cases.push_back({"rms_norm", "it: {type: RMSNorm, epsilon: 0.1, inputs: stem}"});
  cases.push_back({.name = "group_norm",
                   .nodes = "planes: {type: Convolution, filters: 6, size: 1, inputs: data},"
                            "groups: {type: GroupNorm, groups: 2, epsilon: 0.1, activation: tanh, inputs: planes},"
                            "mean: {type: Pooling, kind: average, global: true, inputs: groups},"
                            "flat: {type: Dense, units: 8, inputs: mean},"
                            "it: {type: GroupNorm, groups: 2, epsilon: 0.1, inputs: flat}",
                   .data = "shape: [2, 3, WIDTH], random_targets: [3]",
                   .has_stem = false});
}

}  // namespace ganglion::test
