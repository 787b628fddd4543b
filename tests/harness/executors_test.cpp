#include "engine/cpu/bound_job.hpp"
#include "tests/harness/outcome.hpp"

#ifdef GANGLION_HAS_CUDA
#include "engine/cuda/codegen/fused_source.hpp"
#include "engine/cuda/compiler.hpp"
#include "engine/ir/scheduler.hpp"
#endif

namespace ganglion::test {
namespace {

constexpr double tolerance = 1e-3;
constexpr int steps = 5;  // one graph of four steps, and one more
constexpr Passes no_passes{false, false, false, false, false, false, false, false, true, true, false};
const BackendRequest stepwise{.device = DeviceKind::cuda, .executor = ExecutorKind::stepwise};
const BackendRequest graph{.device = DeviceKind::cuda, .executor = ExecutorKind::graph};

// The commands just as the tasks recorded them.
Outcome reference(const std::string& project) {
  return run(project, {.backend = {.device = DeviceKind::cpu, .passes = no_passes}}, {steps});
}

class AtEverySize : public testing::TestWithParam<Trial> {};

TEST_P(AtEverySize, CpuFusedMatchesUnfused) {
  const std::string project = GetParam().project();
  const Outcome fused = run(project, {.backend = on_cpu}, {steps});
  expect_close(reference(project), fused, tolerance);
  expect_identical(fused, run(project, {.backend = on_cpu, .observe_outputs = false}, std::vector(steps, 1)));
}

TEST_P(AtEverySize, GpuMatchesCpu) {
  SKIP_WITHOUT_GPU();
  const std::string project = GetParam().project();
  const Outcome expected = reference(project);
  for (const BackendRequest& backend : {stepwise, graph}) {
    SCOPED_TRACE(name_of(*backend.executor));
    const Outcome at_once = run(project, {.backend = backend}, {steps});
    expect_close(expected, at_once, tolerance);
    expect_identical(at_once, run(project, {.backend = backend}, std::vector(steps, 1)));
  }
}

INSTANTIATE_TEST_SUITE_P(Nodes, AtEverySize, testing::ValuesIn(trials_at_every_size()), TrialName());

// Unobserved, these gradients are applied as they are formed.
TEST(Harness, ObservingAnOnlineGradientChangesNoWeight) {
  for (const int width : {5, 16, 21, 32, 37, 103, 111}) {
    const std::string project = fmt::format(R"(nodes:
  data: {{type: Dataset, random_rows: 7, shape: [{0}], random_targets: [3]}}
  net:
    {{type: Network, optimizer: sgd, rate: 0.03, nodes: {{
      cell: {{type: LSTM, cells: {0}, learning: rtrl, inputs: data}},
      wide: {{type: Dense, units: 300, activation: tanh, inputs: cell}},
      out: {{type: Dense, units: 3, inputs: wide}},
      loss: {{type: Loss, inputs: [out, data.targets]}}}}}}
)",
                                            width);
    const Outcome applied = run(project, {.backend = on_cpu, .observe_outputs = false}, {steps});
    const SimulationOptions watching{.backend = on_cpu,
                                     .observed = {"net/cell.input_weights_delta", "net/cell.recurrent_weights_delta",
                                                  "net/wide.weights_delta", "net/out.weights_delta"}};
    expect_identical(run(project, watching, {steps}), applied);
    expect_close(reference(project), applied, tolerance);
    const auto descents = [&](const SimulationOptions& options) {
      const auto simulation = simulate(project, options);
      std::ptrdiff_t count = 0;
      for (const Phase& phase : simulation->plan().phases)
        count += std::ranges::count_if(phase, cpu::subtracts_scaled_lines);
      return count;
    };
    EXPECT_EQ(descents(watching), 0);
    EXPECT_EQ(descents({.backend = on_cpu, .observe_outputs = false}), 4);
  }
}

class AtOneSize : public testing::TestWithParam<Trial> {};

TEST_P(AtOneSize, GpuResultsIgnoreWhatIsObserved) {
  SKIP_WITHOUT_GPU();
  const std::string project = GetParam().project("tf32");
  expect_identical(run(project, {.backend = graph, .tracked = {{"net/loss.value"}}}, {steps}),
                   run(project, {.backend = graph, .observe_outputs = false}, {steps}));
}

TEST_P(AtOneSize, GpuUnfusedGraphIsStepwise) {
  SKIP_WITHOUT_GPU();
  const std::string project = GetParam().project();
  expect_identical(run(project, {.backend = stepwise}, {steps}),
                   run(project, {.backend = {DeviceKind::cuda, ExecutorKind::graph, {.fuse = false}}}, {steps}));
}

// TF32 keeps 10 bits of each factor. A kink would let that flip a whole term.
TEST_P(AtOneSize, GpuTensorCoresStayClose) {
  SKIP_WITHOUT_GPU();
  const std::string project = GetParam().project("tf32");
  expect_close(reference(project), run(project, {.backend = graph, .observe_outputs = false}, {steps}),
               GetParam().subject.has_kinks ? 5e-2 : 1e-2);
}

INSTANTIATE_TEST_SUITE_P(Nodes, AtOneSize, testing::ValuesIn(trials_at({{67, 260}})), TrialName());

// For compute-sanitizer, which is unreliable on a CUDA graph with conditional nodes.
class Uncaptured : public testing::TestWithParam<Trial> {};

TEST_P(Uncaptured, GpuMatchesCpu) {
  SKIP_WITHOUT_GPU();
  const std::string project = GetParam().project();
  expect_close(reference(project),
               run(project, {.backend = {DeviceKind::cuda, ExecutorKind::graph, {.capture = false}}}, {steps}),
               tolerance);
}

INSTANTIATE_TEST_SUITE_P(Nodes, Uncaptured, testing::ValuesIn(trials_at({{3, 33}})), TrialName());

#ifdef GANGLION_HAS_CUDA
// So that a machine with the toolkit and no GPU still finds broken source.
class FusedSource : public testing::TestWithParam<Trial> {};

TEST_P(FusedSource, Compiles) {
  SKIP_WITHOUT_CUDA_PART(cuda::why_no_compiler());
  if (why_no_gpu().empty()) GTEST_SKIP() << "the GPU's own tests compile it";
  const Model model = model_of(GetParam().project("tf32"));
  const Plan plan = make_plan(record_step(model, Purpose::run), model.blocks, std::vector(model.blocks.size(), true),
                              {}, {Precision::tf32, {8}});
  EXPECT_TRUE(cuda::compile(cuda::write_fused_source(plan, model.blocks).module, 90).starts_with("\177ELF"));
}

INSTANTIATE_TEST_SUITE_P(Nodes, FusedSource, testing::ValuesIn(trials_at({{3, 33}})), TrialName());
#endif

}  // namespace
}  // namespace ganglion::test
