// Equations that are large enough to be shared out among thread blocks, and time loops of many kinds.
#include <array>
#include <random>
#include <set>

#include "engine/ir/scheduler.hpp"
#include "tests/harness/outcome.hpp"

namespace ganglion::test {
namespace {

constexpr resident::Chip h100{8, 227 * 1024, 132};

enum class Spans { one_block, cluster, grid };

struct Written {
  std::string name;
  Spans spans;
  std::string project;
  std::string watched;  // a large block

  friend void PrintTo(const Written& written, std::ostream* stream) { *stream << written.name; }  // NOLINT
};

Written online(const char* name, Spans spans, const char* data, const char* keys, const char* watched) {
  return {name, spans,
          fmt::format("precision: fp32\nnodes:\n  data: {{type: Dataset, random_rows: 9, {}}}\n"
                      "  it: {{type: Equations, inputs: {{x: data}}, outputs: y, {}}}\n",
                      data, keys),
          std::string("it.") + watched};
}

Written cell(const char* name, Spans spans, const char* keys, int batch = 5) {
  return {name, spans,
          fmt::format(R"(precision: fp32
nodes:
  data: {{type: Dataset, random_rows: 40, batch: {}, shape: [19, 7], random_targets: [19, 3]}}
  net:
    {{type: Network, rate: 0.01, nodes: {{
      it: {{type: Equations, inputs: {{x: data}}, sequences: x, outputs: y, {}}},
      out: {{type: Dense, units: 3, inputs: it}},
      loss: {{type: Loss, kind: squared, inputs: [out, data.targets]}}}}}}
)",
                      batch, keys),
          "net/it.h"};
}

std::vector<Written> whole_steps() {
  using enum Spans;
  const auto least_squares = [](int size) {
    return fmt::format(
        "constants: {{n: {}}}, weights: {{J: {{shape: [n, n], learn: false}}, F: {{shape: [3, n], learn: false}}, "
        "w: {{shape: [n, 1]}}, P: {{shape: [n, n], start: eye(n)}}}}, state: {{r: {{shape: n}}}}, "
        "code: 'r = tanh(r @ J + x @ F); y = r @ w', "
        "rule: 'k = P @ r.T; gain = k / (1 + r @ k); P -= gain @ k.T; w -= gain @ (y - x[:, :1])'",
        size);
  };
  const auto both_sides = [](int units) {
    return fmt::format(
        "weights: {{W: {{shape: [width(x), {0}]}}, b: {{shape: {0}}}}}, "
        "code: 'h = sigmoid(x @ W + b); h += 0.1 * normal(h); v = sigmoid(h @ W.T); y = sigmoid(v @ W + b)', "
        "rule: 'W += 0.1 * (x.T @ h - v.T @ y); b += 0.1 * sum(h - y, axis=0)'",
        units);
  };
  return {
      online("least_squares", grid, "shape: [3]", least_squares(907).c_str(), "P"),
      online("small_least_squares", cluster, "shape: [3]", least_squares(211).c_str(), "P"),
      online(
          "map", grid, "shape: [701]",
          "weights: {W: {shape: [841, width(x)], start: uniform()}}, code: 'y = argmin(sum((W - x) ** 2, axis=-1))', "
          "rule: 'W += exp(-(arange(841) - y) ** 2 / 50)[:, None] * (x - W) / 3'",
          "W"),
      online("neurons", grid, "shape: [1]",
             "state: {y: {shape: 90011, start: uniform()}, w: {shape: 90011}}, dt: 0.1, method: rk4, "
             "derivatives: {y: y - y ** 3 / 3 - w + x + 0.1 * mean(y), w: (y + 0.7 - 0.8 * w) / 12.5}",
             "w"),
      online("both_sides", grid, "shape: [1103]", both_sides(709).c_str(), "W"),
      online("small_both_sides", cluster, "shape: [203]", both_sides(131).c_str(), "W"),
      online("small_batch", grid, "shape: [903], batch: 3", both_sides(509).c_str(), "W"),
      online("stencil", grid, "shape: [1]",
             "state: {y: {shape: [271, 301], start: uniform()}}, "
             "code: 'near = roll(y, 1, 1) + roll(y, -2, 1) + roll(y, 1, 2) + roll(y, -1, 2); y += 0.1 * (near - 4 * y) "
             "+ y * (1 - y) / 9'",
             "near"),
      online("wide", grid, "shape: [3001]",
             "weights: {W: {shape: [201, width(x)]}}, code: 'z = W * x; y = amax(z, axis=1) + sum(z, axis=1)', "
             "rule: 'W += 0.1 * tanh(y)[:, None] * (x - W) - 0.01 * sum(W, axis=0)'",
             "z"),
      online("tall", grid, "shape: [3]",
             "weights: {W: {shape: [30011, 3]}}, code: 'd = exp(-sum((W - x) ** 2, axis=1)); y = sum(d)', "
             "rule: 'W += (d / y)[:, None] * (x - W) * 1000'",
             "d"),
      online("whole_matrix", grid, "shape: [607]",
             "weights: {W: {shape: [607, 811]}}, code: y = tanh(x @ W), rule: 'W = (W + 0.01 * (x.T @ y)) / "
             "(sqrt(sum(W * W)) / 30 + amax(W))'",
             "W"),
      online("transposed", grid, "shape: [607]",
             "weights: {W: {shape: [607, 607]}}, code: y = tanh(x @ W), rule: 'W = 0.9 * W + 0.05 * W.T + 0.01 * (y.T "
             "@ x)'",
             "W"),
      {"deep_network", grid, R"(precision: fp32
nodes:
  data: {type: Dataset, random_rows: 9, shape: [601], random_classes: 5}
  learn: {type: Expression, formula: step % 3 > 0}
  net:
    {type: Network, optimizer: adam, inputs: {learn: learn}, nodes: {
      a: {type: Dense, units: 503, activation: tanh, inputs: data},
      b: {type: Dense, units: 401, activation: tanh, inputs: a},
      out: {type: Dense, units: 5, inputs: b},
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}}}
)",
       "net/b.weights"}};
}

std::vector<Written> time_loops() {
  using enum Spans;
  const auto two_products = [](int size) {
    return fmt::format(
        "constants: {{n: {}}}, weights: {{W: {{shape: [7, 3 * n]}}, U: {{shape: [n, 3 * n]}}}}, state: {{h: {{shape: "
        "n}}}}, "
        "code: 'g = x @ W; a = sigmoid(g[:, :2 * n] + h @ U[:, :2 * n]); "
        "h += a[:, :n] * (tanh(g[:, 2 * n:] + (a[:, n:] * h) @ U[:, 2 * n:]) - h); y = h'",
        size);
  };
  const auto matrix_state = [](int size) {
    return fmt::format(
        "weights: {{K: {{shape: [7, {0}]}}, V: {{shape: [7, {1}]}}}}, state: {{h: {{shape: [{1}, {0}]}}}}, "
        "code: 'k = softmax(x @ K); old = sum(h * k[:, None], axis=-1); h += (x @ V - old)[..., None] * k[:, None]; "
        "y = (h @ tanh(x @ K)[..., None])[..., 0]'",
        size, size + 4);
  };
  return {cell("no_product", one_block,
               "weights: {W: {shape: [7, 301]}}, state: {h: {shape: 301, start: 0.1}}, stateful: true, "
               "code: 'h += sigmoid(x @ W) * (sin(x @ W) - h); y = h'"),
          cell("two_products", one_block, two_products(33).c_str(), 37),
          cell("two_large_products", cluster, two_products(211).c_str()),
          cell("matrix_state", one_block, matrix_state(29).c_str()),
          cell("large_matrix_state", cluster, matrix_state(113).c_str(), 1),
          cell("heads", one_block,
               "weights: {K: {shape: [7, 27]}}, state: {h: {shape: [3, 9, 9]}}, "
               "code: 'k = reshape(tanh(x @ K), [-1, 3, 9, 1]); h = 0.9 * h + k @ k.T - 0.1 * h @ k; y = reshape(sum(h "
               "* k, axis=2), [-1, 27])'"),
          cell("along_rows", one_block,
               "weights: {W: {shape: [7, 45]}, U: {shape: [45, 45]}, V: {shape: [45, 45]}}, state: {h: {shape: 45}}, "
               "code: 'a = x @ W + h @ U; size = sqrt(sum(a * a, axis=1) + 1); "
               "h = tanh((a / size[:, None]) @ V) * cumsum(softmax(a), 1) + 0.1 * roll(h, 2, 1); y = h'"),
          cell("rows_that_meet", one_block,
               "weights: {W: {shape: [7, 9]}}, state: {h: {shape: 9}}, "
               "code: 'h = tanh(x @ W + h - mean(h, axis=0)); y = h'",
               1)};
}

// For each kind of value its formulas, in which a capital stands for a value of a kind: R and C for a line along the
// rows or the columns of a matrix, M for the matrix and S for one value. The first formula of each is a plain name.
using Grammar = std::map<char, std::vector<std::string>>;

std::string random_formula(const Grammar& grammar, char kind, int depth, std::mt19937& random) {
  const std::vector<std::string>& formulas = grammar.at(kind);
  std::string text;
  for (const char letter : formulas[depth == 0 ? 0 : 1 + random() % (formulas.size() - 1)])
    text += grammar.contains(letter) ? "(" + random_formula(grammar, letter, depth - 1, random) + ")"
                                     : std::string(1, letter);
  return text;
}

Written random_step(int seed) {
  const Grammar grammar{{'R',
                         {"a", "tanh(C @ k)", "tanh(C @ w.T)", "mean(M, 1)[None]", "amax(M, 1)[None]", "roll(R, 3, 1)",
                          "R * S", "R - sin(R)", "R[:, ::-1]", "concat([R[:, 2:], a[:, :2]])", "cumsum(R, 1) / 50"}},
                        {'C',
                         {"b", "tanh(R @ w)", "tanh(R @ k.T)", "mean(M, 0)[None]", "amin(M, 0)[None]", "x + C",
                          "softmax(C) + b", "C * S"}},
                        {'M',
                         {"w", "k.T + M", "R.T @ C", "M * C", "M + R.T", "tanh(M + w)", "roll(M, -1, 0)",
                          "roll(M, 2, 1)", "M * S", "M[::-1]"}},
                        {'S', {"mean(x)", "mean(R)", "mean(M)", "amax(C)", "tanh(R @ a.T)"}}};
  std::mt19937 random(seed);
  const auto formula = [&](char kind) { return random_formula(grammar, kind, 2, random); };
  const std::array<int, 2> shape =
      std::vector<std::array<int, 2>>{{173, 91}, {613, 409}, {37, 3001}, {4099, 19}}[seed % 4];
  std::string keys = fmt::format(
      "weights: {{w: {{shape: [{0}, {1}]}}, k: {{shape: [{1}, {0}], learn: false}}}}, "
      "state: {{a: {{shape: {0}, start: uniform()}}, b: {{shape: {1}, start: uniform()}}}}, code: 'a = 0.5 * a + "
      "tanh(x @ k / 9 + ",
      shape[0], shape[1]);
  keys += formula('R') + "); b = 0.5 * b + tanh(";
  keys += formula('C') + "); y = 1 + ";
  keys += formula('S') + "', rule: 'w = 0.9 * w + 0.003 * tanh(";
  keys += formula('M') + ")'";
  return online(fmt::format("seed_{}", seed).c_str(), {}, fmt::format("shape: [{}]", shape[1]).c_str(), keys.c_str(),
                "w");
}

Written random_loop(int seed) {
  const Grammar grammar{
      {'R',
       {"a", "tanh(C @ k)", "mean(M * C[:, None], 2)", "tanh(M @ C[..., None])[..., 0]", "roll(R, 3, 1)", "R * S",
        "R[:, ::-1]", "softmax(R) + a"}},
      {'C',
       {"u", "tanh(R @ k.T)", "mean(M, 1)", "tanh(R[:, None] @ M)[:, 0]", "cumsum(C, 1) / 9",
        "concat([C[:, 1:], u[:, :1]])", "C * S"}},
      {'M',
       {"h", "R[..., None] * C[:, None]", "R[..., None] @ C[:, None]", "M * C[:, None]", "M + k.T", "roll(M, 1, 1)",
        "M * S[..., None]"}},
      {'S', {"x[:, :1]", "mean(R, 1, True)", "sin(sum(C * u, 1))[:, None]", "mean(M, (1, 2))[:, None]"}}};
  std::mt19937 random(seed);
  const auto formula = [&](char kind) { return random_formula(grammar, kind, 2, random); };
  const std::array<int, 2> shape = std::vector<std::array<int, 2>>{{5, 3}, {33, 47}, {131, 59}}[seed % 3];
  std::string keys = fmt::format(
      "weights: {{v: {{shape: [7, {1}]}}, k: {{shape: [{1}, {0}]}}}}, state: {{a: {{shape: {0}, start: 0.1}}, "
      "h: {{shape: [{0}, {1}], start: 0.1 * normal()}}}}, code: 'u = tanh(x @ v); h = 0.6 * h + 0.1 * tanh(",
      shape[0], shape[1]);
  keys += formula('M') + "); a = 0.5 * a + 0.2 * tanh(u @ k + ";
  keys += formula('R') + "); y = a + mean(h, 2)'";
  return cell(fmt::format("seed_{}", seed).c_str(), {}, keys.c_str(), 1 + seed % 4 * 2);
}

Plan plan_of(const std::string& project, bool keeps_all, int resident_threads) {
  const Model model = model_of(project);
  std::vector<bool> kept;
  for (const Block& block : model.blocks) kept.push_back(keeps_all || block.is_carried());
  return make_plan(record_step(model, Purpose::run), model.blocks, kept, {}, {Precision::fp32, h100, resident_threads});
}

Spans spans_of(const resident::Residence& residence) {
  return residence.spans_grid ? Spans::grid : residence.thread_blocks > 1 ? Spans::cluster : Spans::one_block;
}

// Against the CPU, and then bit for bit against a run that shows nothing and stops after every step.
void expect_right_on_gpu(const Written& written, ExecutorKind executor) {
  constexpr int steps = 6;
  SimulationOptions watching{
      .backend = on_cpu, .observed = {written.watched}, .tracked = {{written.watched, 700}}, .guard_blocks = true};
  const Outcome expected = run(written.project, watching, {steps});
  watching.backend = {DeviceKind::cuda, executor};
  const Outcome watched = run(written.project, watching, {1, steps - 1});
  expect_close(expected, watched, 1e-3);
  expect_identical(
      watched, run(written.project, {.backend = watching.backend, .observe_outputs = false}, std::vector(steps, 1)));
}

class WholeStep : public testing::TestWithParam<Written> {};

TEST_P(WholeStep, GetsTheSameThreadBlocksWhateverIsObserved) {
  const resident::Residence bare = *plan_of(GetParam().project, false, resident::workers).residence;
  EXPECT_EQ(spans_of(bare), GetParam().spans);
  EXPECT_EQ(plan_of(GetParam().project, true, resident::workers).residence->thread_blocks, bare.thread_blocks);
}

// The order of a sum follows from its thread layout.
TEST_P(WholeStep, SumsInTheSameOrderWhateverIsTracked) {
  const auto layouts = [&](SimulationOptions options) {
    options.backend = {.device = DeviceKind::cuda, .executor = ExecutorKind::resident, .may_assume_gpu = true};
    const auto simulation = simulate(GetParam().project, options);
    std::multiset<std::array<int, 5>> found;
    for_each_job(simulation->plan().phases, [&](const Job& job) {
      if (job.commands.front().reduce() == nullptr) return;
      const ThreadLayout layout = resident::thread_layout_of(job.commands.front(), job.threads);
      found.insert({layout.rows, layout.columns, layout.lanes, layout.shards, layout.is_transposed ? 1 : 0});
    });
    return found;
  };
  EXPECT_TRUE(
      std::ranges::includes(layouts({.tracked = {{GetParam().watched, 700}}}), layouts({.observe_outputs = false})));
}

TEST_P(WholeStep, GpuMatchesCpu) {
  SKIP_WITHOUT_GPU();
  expect_right_on_gpu(GetParam(), ExecutorKind::resident);
}

// A mailbox that is overwritten too early shows only now and then.
TEST_P(WholeStep, GpuRepeatsOverManySteps) {
  SKIP_WITHOUT_GPU();
  const SimulationOptions options{.backend = {DeviceKind::cuda, ExecutorKind::resident}, .observe_outputs = false};
  expect_identical(run(GetParam().project, options, {3000}), run(GetParam().project, options, {1001, 1999}));
}

class TimeLoop : public testing::TestWithParam<Written> {};

TEST_P(TimeLoop, StaysOnTheChipForwardAndBackward) {
  for (const bool keeps_all : {false, true}) {
    std::vector<Spans> loops;
    for_each_job(plan_of(GetParam().project, keeps_all, 0).phases, [&](const Job& job) {
      EXPECT_NE(job.kind, JobKind::nested);
      if (job.turn) loops.push_back(spans_of(*job.turn->residence));
    });
    ASSERT_EQ(loops.size(), 2);
    EXPECT_EQ(loops.front(), GetParam().spans);
  }
}

TEST_P(TimeLoop, GpuMatchesCpu) {
  SKIP_WITHOUT_GPU();
  expect_right_on_gpu(GetParam(), ExecutorKind::graph);
}

class RandomOnChip : public testing::TestWithParam<int> {};

TEST_P(RandomOnChip, GetsTheSameThreadBlocksWhateverIsObserved) {
  const auto thread_blocks = [&](bool keeps_all) {
    std::vector<int> counts{
        plan_of(random_step(GetParam()).project, keeps_all, resident::workers).residence->thread_blocks};
    for_each_job(plan_of(random_loop(GetParam()).project, keeps_all, 0).phases, [&](const Job& job) {
      if (job.turn) counts.push_back(job.turn->residence->thread_blocks);
    });
    return counts;
  };
  EXPECT_EQ(thread_blocks(false), thread_blocks(true));
}

TEST_P(RandomOnChip, GpuMatchesCpu) {
  SKIP_WITHOUT_GPU();
  for (const Written& written : {random_step(GetParam()), random_loop(GetParam())}) {
    SCOPED_TRACE(written.project);
    expect_right_on_gpu(written, written.watched.starts_with("net") ? ExecutorKind::graph : ExecutorKind::resident);
  }
}

INSTANTIATE_TEST_SUITE_P(Equations, RandomOnChip, testing::Range(0, 28));

const auto name_of_written = [](const testing::TestParamInfo<Written>& info) { return info.param.name; };
INSTANTIATE_TEST_SUITE_P(Equations, WholeStep, testing::ValuesIn(whole_steps()), name_of_written);
INSTANTIATE_TEST_SUITE_P(Equations, TimeLoop, testing::ValuesIn(time_loops()), name_of_written);

}  // namespace
}  // namespace ganglion::test
