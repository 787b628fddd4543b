// The cases of the nodes that make Ganglion a simulator.
#include <fmt/core.h>

#include "tests/harness/cases.hpp"

namespace ganglion::test {
namespace {

constexpr const char* signals =
    "coin: {type: Dataset, values: [1, 0, 1], shuffle: false}, coins: {type: Random, distribution: bernoulli, shape: "
    "[BATCH, 1]}";

void add_formulas(std::vector<Case>& cases) {
  cases.push_back({"expression",
                   "row: {type: Dense, units: 1, inputs: data},"
                   "it: {type: Expression, inputs: {x: stem, r: row, b: stem.bias, one: row.bias}, formula: '"
                   "sin(x * r) - cos(b + x)^2 / (2 + exp(one)) + log(2 + x) * sqrt(3 + tanh(r)) + atan2(x, 2 + b) - (2 "
                   "+ x)^sigmoid(-r) + step / 9'}",
                   "rate: 0.0001"});
  cases.push_back(
      {.name = "expression_with_kinks",
       .nodes = "gate: {type: Gate, inputs: [stem, coins, stem.bias]}, it: {type: Expression, inputs: [gate, stem, "
                "coin], formula: '"
                "where(y > 0 and not z, y * abs(y), clamp(x, -0.5, 0.5)) + relu(y) + (9 + y) % 7 + floor(step / 2)'}",
       .network = "rate: 0.0001",
       .sources = signals,
       .has_kinks = true});
  cases.push_back({"expression_of_step",
                   "it: {type: Expression, inputs: {x: stem, b: stem.bias}, formula: '"
                   "sin(step * b + x) + x * 0.9^step + (step + 20000001) % 2'}",
                   "rate: 0.0001"});
  cases.push_back({.name = "reduce",
                   .nodes = "a: {type: Reduce, kind: mean, inputs: stem}, few: {type: Dense, units: 3, inputs: stem}, "
                            "b: {type: Reduce, kind: max, inputs: few}, "
                            "c: {type: Reduce, kind: norm, over: all, inputs: stem},"
                            "d: {type: Reduce, kind: min, over: batch, inputs: few},"
                            "it: {type: Expression, formula: a + b + c / 99 + d, inputs: {a: a, b: b, c: c, d: d}}",
                   .network = "rate: 0.0001",
                   .has_kinks = true});
  cases.push_back({"algebra",
                   "other: {type: Dense, units: WIDTH, inputs: data}, far: {type: Distance, inputs: [both, rest]},"
                   "both: {type: Join, inputs: [stem, data]}, rest: {type: Join, inputs: [data, other]}, angle: {type: "
                   "Distance, kind: cosine, inputs: [both, rest]},"
                   "back: {type: MatMul, inputs: [stem, other.weights]}, forth: {type: MatMul, transpose: true, "
                   "inputs: [back, stem.weights]},"
                   "all: {type: Join, inputs: [far, angle, forth]}, parts: {type: Fork, sizes: [2, WIDTH], inputs: "
                   "all}, tail: {type: Slice, start: -1, inputs: all},"
                   "it: {type: Join, inputs: [parts.part_2, tail, parts]}",
                   "rate: 0.00001"});
  cases.push_back(
      {.name = "resample",
       .nodes =
           "wide: {type: Dense, units: 40, activation: tanh, inputs: stem}, image: {type: Reshape, shape: [2, 5, 4], "
           "inputs: wide},"
           "large: {type: Resize, size: [7, 9], inputs: image}, coarse: {type: Resize, method: nearest, size: [6, 5], "
           "inputs: large},"
           "cut: {type: Crop, size: 4, inputs: coarse}, where: {type: Dense, units: 2, activation: tanh, inputs: data},"
           "zoom: {type: Dense, units: 1, activation: sigmoid, inputs: data}, it: {type: Focuser, size: [3, 2], "
           "inputs: [cut, where, zoom]}",
       .has_kinks = true});
}

void add_control(std::vector<Case>& cases) {
  cases.push_back({.name = "feedback",
                   .nodes = "last: {type: Delay, shape: [BATCH, WIDTH], inputs: mix}, old: {type: Delay, steps: 3, "
                            "initial: 0.5, inputs: stem},"
                            "fixed: {type: StopGradient, inputs: stem}, mix: {type: Join, operation: add, inputs: "
                            "[stem, last, old, fixed]},"
                            "it: {type: Dense, units: 4, activation: tanh, inputs: mix}",
                   .has_true_gradient = false});
  cases.push_back(
      {.name = "units",
       .nodes = "it: {type: Join, inputs: [stem, some/many/sum]}",
       .network = "rate: 0.0001, inputs: {learn: coin}",
       .sources =
           std::string(signals) +
           ", level: {type: Slider, value: 0.25}, keys: {type: Keyboard, keys: [Up, W]}, pad: {type: Drawing, size: 2},"
           "some: {type: If, inputs: coin, nodes: {many: {type: Loop, iterations: 3, nodes: {"
           "noise: {type: Random, shape: [BATCH, WIDTH]}, last: {type: Delay, shape: [BATCH, WIDTH], inputs: sum},"
           "sum: {type: Expression, formula: (x + y) * z, inputs: [last, noise, level]},"
           "inner: {type: Network, nodes: {d: {type: Dense, units: 5, inputs: data}, loss: {type: Loss, inputs: [d, "
           "data]}}}}}}}",
       .has_true_gradient = false});
  cases.push_back(
      {.name = "filters",
       .nodes = "it: {type: Join, inputs: [stem, smooth, recent, turned, steered]}",
       .network = "rate: 0.0001",
       .sources =
           std::string(signals) +
           ", noise: {type: Random, shape: [BATCH, WIDTH]}, smooth: {type: RunningAverage, rate: 0.4, inputs: noise},"
           "recent: {type: WindowAverage, steps: 3, inputs: noise}, past: {type: History, steps: 2, inputs: [noise, "
           "coins]},"
           "turned: {type: Edge, inputs: noise}, steered: {type: PID, integral: 0.2, derivative: 0.1, limit: 1, "
           "inputs: [noise, coins]},"
           "drawn: {type: Sample, from: probabilities, inputs: noise}, hot: {type: OneHot, inputs: drawn},"
           "sound: {type: Expression, formula: x < 1, inputs: noise}, check: {type: Assert, inputs: sound}",
       .has_true_gradient = false});
  cases.push_back(
      {.name = "characters",
       .nodes = "it: {type: Dense, units: 2, inputs: stem}",
       .sources = std::string(signals) +
                  ", words: {type: Text, text: abcd}, said: {type: Prompt, text: cab, inputs: [coins, words.alphabet]},"
                  "shown: {type: Print, inputs: [said, words.alphabet]}",
       .has_true_gradient = false});
}

void add_learning(std::vector<Case>& cases) {
  // The indices repeat, and there are too many symbols for each to search the batch.
  for (const auto& [name, network] :
       {std::pair{"embedding_by_rows", "rate: 0.001"}, {"embedding_with_momentum", "rate: 0.001, momentum: 0.5"}}) {
    cases.push_back({.name = name,
                     .nodes = "embed: {type: Embedding, symbols: 300, units: WIDTH, inputs: codes},"
                              "it: {type: Reshape, shape: [-1], inputs: embed}",
                     .network = network,
                     .sources = "codes: {type: Random, distribution: integer, high: 40, shape: [BATCH, 4]}",
                     .has_stem = false});
  }
  cases.push_back({"frozen_batch_norm", "it: {type: BatchNorm, tasks: {update: false}, inputs: stem}"});
}

void add_worlds(std::vector<Case>& cases) {
  const auto add = [&](const char* name, const std::string& world, const char* watched) {
    cases.push_back({.name = name,
                     .nodes = fmt::format("it: {{type: Dense, units: 3, inputs: {}}}", watched),
                     .sources = "world: {type: " + world +
                                ", copies: BATCH, limit: 3, inputs: agent}, agent: {type: RandomAgent, inputs: world},"
                                "score: {type: EpisodeAverage, episodes: 5, inputs: [world.reward, world.done]}",
                     .has_stem = false,
                     .has_true_gradient = false});
  };
  for (const auto& [name, world] : {std::pair{"mountain_car", "MountainCar"},
                                    {"acrobot", "Acrobot"},
                                    {"two_joint_arm", "TwoJointArm"},
                                    {"breakout", "Breakout"},
                                    {"tic_tac_toe", "TicTacToe, self_play: false"},
                                    {"cart_pole_with_copies", "CartPole"},
                                    {"pendulum_with_copies", "Pendulum"},
                                    {"pong_with_copies", "Pong"},
                                    {"grid_world_with_copies", "GridWorld, map: .S. X#G"}})
    add(name, world, "world");
  add("world_with_a_picture",
      "World, actions: 1, low: -1, high: 1, state: {v: {shape: [WIDTH], start: uniform()}}, derivatives: {v: action},"
      "dt: 0.1, code: 'reward = sum(v); terminal = 0', picture: {size: [6, 9], background: 0.2, shapes: ["
      "{grid: [0, 0, 1, 1.5], colour: 'v[None] * ones([2, 1])'}, {circle: [v, 0, 0.3], opacity: 0.5},"
      "{line: [0, 1, 'v[0]', -1], colour: [1, 0, 0]}, {rectangle: ['-v[0]', 0.5, 0.4, 0.7]}]}",
      "world.picture");
  cases.push_back({.name = "episodes_of_many_copies",
                   .nodes = "it: {type: Dense, units: 3, inputs: stem}",
                   .sources = "coins: {type: Random, shape: [700, 1]},"
                              "score: {type: EpisodeAverage, episodes: 300, inputs: [coins, coins]}",
                   .has_true_gradient = false});
}

void add_agents(std::vector<Case>& cases) {
  cases.push_back(
      {.name = "replay_of_many_copies",
       .nodes = "it: {type: Dense, units: 3, inputs: replay.observation}",
       .sources = "seen: {type: Random, shape: [300, 2]}, coins: {type: Random, shape: [300, 1]},"
                  "replay: {type: Replay, capacity: 400, batch: BATCH, inputs: [seen, coins, coins, coins, coins]}",
       .has_stem = false,
       .has_true_gradient = false});
  for (const auto& [name, world] : {std::pair{"cart_pole", "CartPole"}, {"pendulum", "Pendulum"}, {"pong", "Pong"}}) {
    cases.push_back({.name = name,
                     .nodes = "first: {type: Dense, units: WIDTH, activation: tanh, inputs: replay.observation}, out: "
                              "{type: Dense, units: 3, inputs: first},"
                              "loss: {type: Loss, inputs: [out, target]}",
                     .network = "rate: 0.0001, inputs: {learn: replay.ready}",
                     .sources = fmt::format("action: {{type: Delay, shape: [BATCH, 1], inputs: choice}}, world: "
                                            "{{type: {}, limit: 2, inputs: action}},",
                                            world) +
                                "values: {type: Random, shape: [BATCH, 3]}, choice: {type: ChooseAction, exploration: "
                                "0.5, inputs: values},"
                                "replay: {type: Replay, capacity: 300, batch: 7, warmup: 1, inputs: [world, action, "
                                "world.reward, world.terminal, world.start]},"
                                "copy: {type: Dense, units: WIDTH, follow: net/first, follow_rate: 0.5, follow_period: "
                                "2, inputs: replay.next_observation},"
                                "next: {type: Dense, units: 3, inputs: copy}, target: {type: QTarget, inputs: [next, "
                                "replay.action, replay.reward, replay.terminal]},"
                                "score: {type: EpisodeAverage, episodes: 5, inputs: [world.reward, world.done]}",
                     .has_stem = false,
                     .has_true_gradient = false});
  }
  cases.push_back(
      {.name = "grid_world",
       .nodes = "it: {type: Dense, units: 3, inputs: world.picture}",
       .sources =
           "action: {type: Delay, shape: [BATCH, 1], inputs: choice}, world: {type: GridWorld, map: .S. X#G, inputs: "
           "action},"
           "table: {type: QTable, actions: 4, inputs: [world, action, world.reward, world.terminal, world.start]},"
           "choice: {type: ChooseAction, exploration: 1, inputs: table}",
       .has_stem = false,
       .has_true_gradient = false});
}

}  // namespace

void add_simulator_cases(std::vector<Case>& cases) {
  cases.push_back({.name = "synapses",
                   .nodes = "it: {type: Join, inputs: [stem, arrived]}",
                   .sources = "fired: {type: Random, distribution: bernoulli, shape: [BATCH, WIDTH]}, arrived: {type: "
                              "Synapses, units: 5, batch: BATCH, count: 40, weight: normal() / 8, delay: 1 + j % 2, "
                              "inputs: fired}, hertz: {type: FiringRate, inputs: fired}"});
  for (const auto add : {add_formulas, add_control, add_learning, add_worlds, add_agents}) add(cases);
}

}  // namespace ganglion::test
