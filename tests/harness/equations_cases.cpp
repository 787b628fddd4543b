// Cases for what users write themselves, and for gradients through wires.
#include <fmt/core.h>

#include "tests/harness/cases.hpp"

namespace ganglion::test {
namespace {

constexpr const char* restart_signal =
    "restart: {type: Random, distribution: bernoulli, probability: 0.3, shape: [BATCH, 1]}";

void add_equations_of_one_step(std::vector<Case>& cases) {
  cases.push_back({"equations_of_values",
                   "it: {type: Equations, inputs: {x: stem}, weights: {g: {shape: [width(x)], start: 0.5 + uniform()}, "
                   "c: {shape: [], start: 0.3}}, outputs: y, code: 'a = softplus(g * x) + gelu(x) / g - expm1(c * x); "
                   "y = log1p(a * a) + erf(x[:, ::-1]) * softmax(x) + 0.1 * normal(x) + sin(0.3 * step)'}"});
  cases.push_back(
      {"equations_along_axes",
       "few: {type: Dense, units: 12, inputs: stem}, it: {type: Equations, inputs: {x: few}, "
       "weights: {E: {shape: [3, 4]}}, outputs: y, code: 'm = reshape(x, [-1, 3, 4]); "
       "a = softmax(m @ m.T, axis=1) @ (m * take(E, arange(3) // 2 - 1)); "
       "y = concat([sum(a, axis=1), roll(cumsum(m, 2)[:, 1, ::2], 1, 1), mean(m, axis=(0, 2)) * x[:, :1]])'}"});
  cases.push_back({.name = "equations_in_a_window",
                   .nodes =
                       "it: {type: Equations, inputs: {x: stem, reset: restart}, dt: 0.3, method: exponential_euler, "
                       "weights: {W: {shape: [width(x), 4]}, U: {shape: [4, 4]}}, outputs: [h, v], "
                       "state: {h: {shape: 4, start: 0.2 * normal()}, v: {shape: 4}}, "
                       "derivatives: {v: x @ W - (1 + h * h) * v}, code: h = tanh(v + h @ U.T)}",
                   .network = "rate: 0.01, window: 3",
                   .sources = restart_signal});
  cases.push_back({.name = "equations_with_a_rule",
                   .nodes =
                       "it: {type: Equations, inputs: {x: stem}, weights: {W: {shape: [width(x), 4]}}, outputs: y, "
                       "code: y = tanh(x @ W), rule: 'W += 0.01 / BATCH * (x.T @ y - W * sum(y * y, axis=0))'}"});
}

void add_equations_of_sequences(std::vector<Case>& cases) {
  const auto add = [&](const char* name, const char* cell, const char* network = "rate: 0.002") {
    cases.push_back({.name = name,
                     .nodes = fmt::format("few: {{type: Dense, units: 4, activation: tanh, inputs: data}},"
                                          "cell: {{type: Equations, inputs: {{x: few, reset: restart}}, sequences: x, "
                                          "outputs: y, {}}}, it: {{type: LastStep, inputs: cell}}",
                                          cell),
                     .network = network,
                     .data = "shape: [3, 5], random_targets: [3]",
                     .sources = restart_signal,
                     .has_stem = false});
  };
  add("equations_cell",
      "constants: {n: WIDTH}, weights: {W: {shape: [4, 2 * n]}, U: {shape: [n, 2 * n]}, b: {shape: 2 * n}}, "
      "state: {y: {shape: n}}, code: 'g = x @ W + y @ U + b; z = sigmoid(g[:, :n]); y += z * (tanh(g[:, n:]) - y)'");
  add("equations_take",
      "weights: {E: {shape: [300, 4]}}, state: {y: {shape: 4}}, "
      "code: 'y = tanh(take(y.T, arange(4) // 2 - 1).T + x * sum(take(E * 3, arange(6) % 4 * 70 - 1), axis=0)); "
      "y += take(x.T, 3 - arange(4) % 3).T / 4'");
  add("equations_matrix_state",
      "weights: {K: {shape: [4, 5]}}, state: {M: {shape: [4, 5]}, last: {shape: [4, 5], start: 0.1}}, stateful: true, "
      "code: 'k = softmax(x @ K); older = last; last = M; M += (x - (M @ k[..., None])[..., 0])[..., None] * k[:, "
      "None]; "
      "y = sum((M + older) * k[:, None], axis=-1)'",
      "rate: 0.01, window: 2");
}

void add_gradients_through_wires(std::vector<Case>& cases) {
  cases.push_back(
      {"delay_gradient",
       "last: {type: Delay, shape: [BATCH, 4], gradient: true, inputs: it},"
       "old: {type: Delay, steps: 2, gradient: true, inputs: stem},"
       "all: {type: Join, inputs: [stem, last, old]}, it: {type: Dense, units: 4, activation: tanh, inputs: all}",
       "rate: 0.01, window: 4"});
  const auto add_loop = [&](const char* name, const char* inputs, const char* network) {
    cases.push_back(
        {name,
         fmt::format("few: {{type: Dense, units: 4, inputs: stem}}, turns: {{type: Loop, iterations: 3, nodes: {{"
                     "last: {{type: Delay, shape: [BATCH, 4], gradient: true, inputs: {}}},"
                     "both: {{type: Join, inputs: [last, few]}}, drop: {{type: Dropout, rate: 0.2, inputs: both}},"
                     "cell: {{type: GRU, cells: 5, inputs: drop}}, next: {{type: Dense, units: 4, inputs: cell}}}}}},"
                     "it: {{type: Join, inputs: [turns/next, turns/last]}}",
                     inputs),
         network});
  };
  add_loop("loop_gradient", "{input: next, start: few}", "rate: 0.01");
  add_loop("loop_gradient_in_a_window", "next", "rate: 0.01, window: 2");
}

}  // namespace

void add_equations_cases(std::vector<Case>& cases) {
  add_equations_of_one_step(cases);
  add_equations_of_sequences(cases);
  add_gradients_through_wires(cases);
}

}  // namespace ganglion::test
