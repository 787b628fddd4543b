// The cases of the parts of policy-gradient agents. tests/cases/agents holds whole agents against PyTorch.
#include <string>

#include "tests/harness/cases.hpp"

namespace ganglion::test {

void add_agent_cases(std::vector<Case>& cases) {
  const std::string rows =
      "old: {type: Random, low: -2, high: 0, shape: [BATCH, 1]}, gain: {type: Random, distribution: normal, shape: "
      "[BATCH, 1]}, skip: {type: Expression, formula: x > -0.3, inputs: old}, ";
  const auto judged = [](const std::string& settings) {
    return "value: {type: Dense, units: 1, inputs: stem}, loss: {type: ClippedLoss, entropy_weight: 0.3, " + settings +
           ", inputs: [it.log_probability, old, gain, it.entropy, value, old, skip]}";
  };
  // Few actions and many take different ways. The wide clips leave the loss smooth.
  for (const std::string actions : {"3", "70"}) {
    cases.push_back({.name = "categorical_policy_of_" + actions,
                     .nodes = "out: {type: Dense, inputs: [stem, legal]}, it: {type: Policy, inputs: {input: out, "
                              "legal: legal, sample: taken}}, " +
                              judged("clip: 1000"),
                     .network = "rate: 0.0001",
                     .sources = rows + "lots: {type: Random, shape: [BATCH, " + actions +
                                "]}, taken: {type: Reduce, kind: argmax, inputs: lots}, legal: {type: Equations, "
                                "inputs: lots, code: 'y = x >= 0.3 * amax(x, axis=1, keepdims=True)', outputs: y}"});
  }
  cases.push_back(
      {.name = "gaussian_policy",
       .nodes = "out: {type: Dense, units: 2, gain: 0.3, initializer: orthogonal, inputs: stem}, it: {type: "
                "Policy, distribution: gaussian, deviation: 0.8, inputs: {input: out, sample: taken}}, " +
                judged("clip: 1000"),
       .network = "rate: 0.0001",
       .sources = rows + "taken: {type: Random, shape: [BATCH, 2]}"});
  cases.push_back(
      {.name = "rollouts",
       .nodes = "it: {type: Dense, units: 3, inputs: stem}",
       .sources =
           "seen: {type: Random, shape: [BATCH, WIDTH]}, reward: {type: Random, shape: [BATCH, 1]}, coins: {type: "
           "Random, distribution: bernoulli, shape: [BATCH, 1]}, scores: {type: Random, shape: [BATCH, 3]},"
           "scaled: {type: ObservationNorm, limit: 1, inputs: seen}, earned: {type: RewardNorm, inputs: [reward, "
           "coins]},"
           "act: {type: Policy, inputs: scores}, low: {type: Constant, value: [[-1, 0, 2]]}, high: {type: Constant, "
           "value: [[1, 9, 3]]}, move: {type: Policy, inputs: {input: scores, low: low, high: high}},"
           "other: {type: Policy, deviation: 0.3, distribution: gaussian, inputs: scores},"
           "ends: {type: Random, distribution: bernoulli, probability: 0.2, shape: [BATCH, 1]},"
           "kept: {type: Rollout, steps: 2, inputs: {seen: scaled, reward: earned, value: reward, ends: ends, coins: "
           "coins, sample: act.sample, old: act.log_probability}},"
           "learn: {type: If, inputs: kept.full, nodes: {"
           "gains: {type: Advantages, inputs: [kept.value, kept.reward, kept.ends, kept.ends, kept.coins]},"
           "whole: {type: Minibatch, minibatches: 1, sequences: true, inputs: {seen: kept.seen}},"
           "updates: {type: Loop, iterations: 3, nodes: {batch: {type: Minibatch, minibatches: 2, inputs: {seen: "
           "kept.seen, sample: kept.sample, old: kept.old, gain: gains, value: kept.value, ends: kept.ends}},"
           "inner: {type: Network, rate: 0.0001, nodes: {out: {type: Dense, units: 3, inputs: batch.seen}, value: "
           "{type: "
           "Dense, units: 1, inputs: batch.seen}, policy: {type: Policy, inputs: {input: out, sample: batch.sample}},"
           "clipped: {type: ClippedLoss, standardize: false, inputs: [policy.log_probability, batch.old, batch.gain, "
           "policy.entropy, value, batch.value, batch.ends]}}}}}}}",
       .has_true_gradient = false});
  cases.push_back(
      {.name = "traces_and_following",
       .nodes = "part: {type: Group, nodes: {a: {type: LayerNorm, inputs: data}}}, it: {type: Join, inputs: "
                "[stem, part/a]}",
       .sources = "lagging: {type: Group, follow: net/part, follow_rate: 0.5, follow_period: 2, nodes: {a: "
                  "{type: LayerNorm, inputs: data}}},"
                  "one: {type: Random, shape: [1, WIDTH]}, error: {type: Random, shape: [1, 1]},"
                  "online: {type: Network, rate: 0.0001, nodes: {value: {type: Dense, units: 1, inputs: one},"
                  "traces: {type: Traces, inputs: [value, error, error]}}}",
       .has_true_gradient = false});
}

}  // namespace ganglion::test
