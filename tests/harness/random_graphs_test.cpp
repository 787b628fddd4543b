// Seeded graphs of glue, state and nested units must agree across executors, with each pass on and off.
#include <fmt/format.h>

#include <random>

#include "tests/harness/outcome.hpp"

namespace ganglion::test {
namespace {

// Every node gives [batch, width] and keeps its values about 1. Only drawn signals decide, so rounding flips nothing.
class GraphMaker {
 public:
  explicit GraphMaker(unsigned seed)
      : random_(seed), batch_(std::array{1, 3, 40}[pick(3)]), width_(std::array{1, 6, 70}[pick(3)]) {}

  std::string project() {
    sources_ = {"noise"};
    return fmt::format(
        "precision: fp32\nnodes: {{noise: {{type: Random, shape: [{}, {}]}}, coin: {{type: Random, shape: 1}}, {}}}",
        batch_, width_, nodes("", 12, 0));
  }

 private:
  std::size_t pick(std::size_t count) { return random_() % count; }
  std::string source() { return sources_[sources_.size() - 1 - pick(std::min<std::size_t>(sources_.size(), 5))]; }

  std::string nodes(const std::string& prefix, std::size_t count, int depth) {
    std::string text;
    for (std::size_t i = 0; i < count; ++i) {
      const std::string name = fmt::format("n{}", names_++);
      const std::size_t kind = pick(depth < 2 ? 13 : 10);
      text += kind < 10 ? leaf(name, kind) : group(name, prefix, kind - 10, depth);
      if (kind < 10) sources_.push_back(prefix + name + (kind == 9 ? "/out" : ""));
    }
    return text;
  }

  std::string group(const std::string& name, const std::string& prefix, std::size_t kind, int depth) {
    const char* type = std::array{"If, inputs: coin", "Loop, iterations: 2", "Group"}.at(kind);
    return fmt::format("{}: {{type: {}, nodes: {{{}}}}}, ", name, type,
                       nodes(prefix + name + "/", 1 + pick(3), depth + 1));
  }

  std::string leaf(const std::string& name, std::size_t kind) {
    const std::string a = source();
    const std::string b = source();
    const char* pattern = std::array{"NAME: {{type: Expression, formula: sin(x - 2 * y + step), inputs: [{a}, {b}]}}, ",
                                     "NAME: {{type: Dense, units: {width}, activation: tanh, inputs: {a}}}, ",
                                     "NAMEd: {{type: Delay, shape: [{batch}, {width}], inputs: NAME}}, NAME: {{type: "
                                     "Expression, formula: tanh(x - y), inputs: [{a}, NAMEd]}}, ",
                                     "NAME: {{type: Delay, steps: 2, initial: 0.3, inputs: {a}}}, ",
                                     "NAMEr: {{type: Reduce, kind: mean, inputs: {a}}}, NAME: {{type: Expression, "
                                     "formula: x + y / 2, inputs: [NAMEr, {b}]}}, ",
                                     "NAMEr: {{type: Reduce, kind: max, over: batch, inputs: {a}}}, NAME: {{type: "
                                     "Gate, inputs: [{b}, coin, NAMEr]}}, ",
                                     "NAME: {{type: RunningAverage, rate: 0.5, inputs: {a}}}, ",
                                     "NAMEj: {{type: Join, inputs: [{a}, {b}]}}, NAME: {{type: Slice, start: {half}, "
                                     "end: {end}, inputs: NAMEj}}, ",
                                     "NAME: {{type: WindowAverage, steps: 3, inputs: {a}}}, ",
                                     "NAME: {{type: Network, window: {window}, inputs: {learn}, nodes: {{out: {{type: "
                                     "Dense, units: {width}, activation: tanh, inputs: {a}}},"
                                     "loss: {{type: Loss, inputs: [out, {b}]}}}}}}, "}
                              .at(kind);
    const std::size_t window = 1 + pick(2);
    std::string text =
        fmt::format(fmt::runtime(pattern), fmt::arg("a", a), fmt::arg("b", b), fmt::arg("batch", batch_),
                    fmt::arg("width", width_), fmt::arg("half", width_ / 2), fmt::arg("end", width_ / 2 + width_),
                    fmt::arg("window", window), fmt::arg("learn", pick(2) == 0 ? "coin" : "[]"));
    for (std::size_t at = 0; (at = text.find("NAME")) != std::string::npos;) text.replace(at, 4, name);
    return text;
  }

  std::mt19937 random_;
  int batch_;
  int width_;
  int names_ = 0;
  std::vector<std::string> sources_;
};

constexpr int graph_steps = 7;

Outcome without_passes(const std::string& project) {
  return run(project, {.backend = {.device = DeviceKind::cpu, .passes = {false, false, false, false, false, false}}},
             {graph_steps});
}

class RandomGraph : public testing::TestWithParam<unsigned> {};

TEST_P(RandomGraph, CpuPassesChangeNothing) {
  const std::string project = GraphMaker(GetParam()).project();
  SCOPED_TRACE(project);
  const Outcome expected = without_passes(project);
  for (const Passes passes :
       {Passes{}, Passes{.store_first = false}, Passes{.drop_unread = false}, Passes{.fuse = false}}) {
    for (const bool observed : {true, false}) {
      expect_close(expected,
                   run(project, {.backend = {.device = DeviceKind::cpu, .passes = passes}, .observe_outputs = observed},
                       {3, graph_steps - 3}),
                   1e-3);
    }
  }
}

TEST_P(RandomGraph, GpuMatchesCpu) {
  SKIP_WITHOUT_GPU();
  const std::string project = GraphMaker(GetParam()).project();
  SCOPED_TRACE(project);
  const Outcome expected = without_passes(project);
  expect_close(expected, run(project, {.backend = {DeviceKind::cuda, ExecutorKind::stepwise}}, {graph_steps}), 1e-3);
  expect_close(expected,
               run(project, {.backend = {DeviceKind::cuda, ExecutorKind::graph, {.fuse = false}}}, {graph_steps}),
               1e-3);
  expect_close(
      expected,
      run(project, {.backend = {DeviceKind::cuda, ExecutorKind::graph}, .observe_outputs = GetParam() % 2 == 0},
          {graph_steps}),
      1e-3);
  expect_close(
      expected,
      run(project, {.backend = {DeviceKind::cuda, ExecutorKind::resident}, .observe_outputs = GetParam() % 2 == 1},
          {3, graph_steps - 3}),
      1e-3);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomGraph, testing::Range(0U, 48U));

}  // namespace
}  // namespace ganglion::test
