// Paths that only large layers take.
#include <algorithm>
#include <cmath>

#include "engine/ir/scheduler.hpp"
#include "engine/runtime/devices/workspace.hpp"
#include "tests/harness/outcome.hpp"

#ifdef GANGLION_HAS_CUDA
#include "engine/cuda/codegen/fused_source.hpp"
#endif

namespace ganglion::test {
namespace {

bool has_convolve(const std::vector<Phase>& phases) {
  return std::ranges::any_of(phases, [](const Phase& phase) {
    return std::ranges::any_of(phase, [](const Job& job) {
      return (job.commands[0].convolve() != nullptr && job.kind == JobKind::library) || has_convolve(job.inner);
    });
  });
}

TEST(Gpu, CudnnMatchesOurConvolutions) {
  SKIP_WITHOUT_GPU();
  SKIP_WITHOUT_CUDA_PART(open_cuda()->has_cudnn() ? "" : "cuDNN is not installed");
  const Case large{.nodes =
                       "a: {type: Convolution, filters: 64, size: 1, activation: tanh, inputs: data},"
                       "b: {type: Convolution, filters: 128, size: 3, stride: [2, 1], dilation: [1, 2], padding: [1, "
                       "2], activation: tanh, inputs: a},"
                       "c: {type: TransposedConvolution, filters: 128, size: 4, stride: [2, 1], padding: [1, 0], "
                       "groups: 2, inputs: b},"
                       "d: {type: Convolution, filters: 64, size: 3, inputs: a},"
                       "e: {type: Pooling, kind: average, global: true, inputs: c}, f: {type: Pooling, kind: average, "
                       "global: true, inputs: d},"
                       "both: {type: Join, inputs: [e, f]}, it: {type: Gaussian, sigma: 0.1, inputs: [both, dream]}",
                   .network = "rate: 0.05",
                   .data = "shape: [2, 40, 31], random_targets: [3]",
                   .sources = "dream: {type: Dataset, values: [0, 1], shuffle: false}",
                   .has_stem = false};
  for (const auto& [precision, tolerance] : {std::pair{"fp32", 1e-3}, std::pair{"tf32", 1e-2}}) {
    const std::string project = Trial{large, {33, 0}}.project(precision);
    const Outcome ours = run(project, {.backend = {.device = DeviceKind::cuda, .passes = {.use_cudnn = false}}}, {5});
    for (const bool captures : {false, true}) {
      const SimulationOptions options{.backend = {.device = DeviceKind::cuda, .passes = {.capture = captures}}};
      ASSERT_TRUE(has_convolve(simulate(project, options)->plan().phases));
      const Outcome theirs = run(project, options, {5});
      expect_close(ours, theirs, tolerance);
      expect_identical(theirs, run(project, options, {2, 3}));
    }
  }
}

const Case& large_rectified_layers() {
  static const Case large{.nodes =
                              "a: {type: Dense, units: 601, activation: relu, inputs: stem},"
                              "b: {type: Dense, units: 512, activation: relu, inputs: a},"
                              "it: {type: Dense, units: 517, inputs: b}",
                          .network = "rate: 0.01"};
  return large;
}

const Case& gated_layers() {
  static const Case gated{.nodes = large_rectified_layers().nodes,
                          .network = "rate: 0.01, inputs: {learn: gate}",
                          .sources = "gate: {type: Dataset, values: [1, 0, 1], shuffle: false}"};
  return gated;
}

Plan plan_for_a_gpu(const Model& model) {
  return make_plan(record_step(model, Purpose::run), model.blocks, std::vector(model.blocks.size(), true), {}, {});
}

TEST(Plan, LargeProductsTakeTheirBiasAndRectifier) {
  const Plan plan = plan_for_a_gpu(model_of(Trial{large_rectified_layers(), {515, 523}}.project()));
  std::vector<std::size_t> lengths;
  for (const Phase& phase : plan.phases) {
    for (const Job& job : phase) {
      if (job.kind == JobKind::library && job.commands.size() > 1) lengths.push_back(job.commands.size());
    }
  }
  EXPECT_EQ(lengths, (std::vector<std::size_t>{3, 3, 2}));
}

TEST(Gpu, EpiloguesMatchTheCpuWhateverIsObserved) {
  SKIP_WITHOUT_GPU();
  const std::string project = Trial{large_rectified_layers(), {515, 523}}.project();
  const BackendRequest on_gpu{.device = DeviceKind::cuda};
  const Outcome watched = run(project, {.backend = on_gpu, .observed = {"net/a.sum", "net/b.sum"}}, {5});
  expect_close(run(project, {.backend = on_cpu, .observed = {"net/a.sum", "net/b.sum"}}, {5}), watched, 1e-3);
  expect_identical(watched, run(project, {.backend = on_gpu, .observe_outputs = false}, {5}));
}

TEST(Gpu, TheLibrarysRectifierPassesOnNan) {
  SKIP_WITHOUT_GPU();
  for (const char* precision : {"fp32", "tf32"}) {
    const auto simulation = simulate(Trial{large_rectified_layers(), {515, 523}}.project(precision),
                                     {.backend = {.device = DeviceKind::cuda}});
    Array weights = simulation->read("net/b.weights");
    weights.values<float>()[0] = NAN;
    simulation->write("net/b.weights", weights);
    simulation->run(1);
    EXPECT_TRUE(std::isnan(floats(simulation->read("net/b.output"))[0])) << precision;
  }
}

// Both poolings follow their convolutions, and the second layer's two gradients are large products.
std::string pooled_convolutions(const char* precision = "fp32") {
  const Case large{.nodes =
                       "a: {type: Convolution, filters: 21, size: 3, activation: tanh, inputs: data},"
                       "small: {type: Pooling, kind: average, size: 2, inputs: a},"
                       "b: {type: Convolution, filters: 53, size: 5, activation: tanh, inputs: small},"
                       "it: {type: Pooling, kind: average, size: 3, stride: 2, padding: 1, inputs: b}",
                   .network = "rate: 0.01",
                   .data = "shape: [2, 29, 25], random_targets: [3]",
                   .has_stem = false};
  return Trial{large, {67, 0}}.project(precision);
}

TEST(Plan, APoolingJoinsItsConvolutionsBiasAndActivation) {
  std::vector<std::string_view> joined;
  const Plan plan = plan_for_a_gpu(model_of(pooled_convolutions()));
  for (const Phase& phase : plan.phases) {
    for (const Job& job : phase) {
      if (job.kind == JobKind::planes) joined.push_back(job.commands.at(2).launch()->kernel->name);
    }
  }
  EXPECT_EQ(joined, (std::vector<std::string_view>{"Activate", "Activate"}));
}

#ifdef GANGLION_HAS_CUDA
TEST(Plan, IndependentLargeProductsRunSideBySide) {
  const Model model = model_of(pooled_convolutions());
  const Plan plan = plan_for_a_gpu(model);
  const auto is_library = [](const cuda::Call& call) { return std::holds_alternative<cuda::CommandCall>(call.what); };
  std::ptrdiff_t most = 0;
  for (const cuda::Call& call : cuda::write_fused_source(plan, model.blocks).closing) {
    if (std::holds_alternative<cuda::SideBySide>(call.what))
      most = std::max(most, std::ranges::count_if(call.body, is_library));
  }
  EXPECT_EQ(most, 2);
}
#endif

TEST(Gpu, PooledConvolutionsMatchTheCpuAndARunInTurn) {
  SKIP_WITHOUT_GPU();
  const BackendRequest on_gpu{.device = DeviceKind::cuda};
  expect_close(run(pooled_convolutions(), {.backend = on_cpu}, {5}),
               run(pooled_convolutions(), {.backend = on_gpu}, {5}), 1e-3);
  for (const char* precision : {"fp32", "tf32"}) {
    const std::string project = pooled_convolutions(precision);
    expect_identical(run(project, {.backend = {.device = DeviceKind::cuda, .passes = {.capture = false}}}, {69}),
                     run(project, {.backend = on_gpu, .observe_outputs = false}, {69}));
  }
}

TEST(Gpu, ProductsRunSideBySideInABranchAndInBf16) {
  SKIP_WITHOUT_GPU();
  const std::string project = Trial{gated_layers(), {515, 523}}.project("bf16");
  expect_identical(run(project, {.backend = {.device = DeviceKind::cuda, .passes = {.capture = false}}}, {7}),
                   run(project, {.backend = {.device = DeviceKind::cuda}, .observe_outputs = false}, {7}));
}

TEST(Workspace, BlocksShareBuffersAndNoResultChanges) {
  const std::string project = Trial{large_rectified_layers(), {67, 523}}.project();
  const SimulationOptions options{.backend = on_cpu, .observe_outputs = false};
  const auto simulation = simulate(project, options);
  Workspace workspace(simulation->memory(), simulation->plan().lifetimes);
  std::set<std::byte*> buffers;
  for (const auto& [block, lifetime] : simulation->plan().lifetimes) buffers.insert(workspace.address(block));
  EXPECT_LT(buffers.size(), simulation->plan().lifetimes.size());
  expect_identical(run(project, {.backend = {.device = DeviceKind::cpu, .passes = {.share_memory = false}}}, {5}),
                   run(project, options, {5}));
}

TEST(Workspace, ALearningBranchKeepsOnlyWhatOthersRead) {
  const std::string project = Trial{gated_layers(), {67, 523}}.project();
  const SimulationOptions options{.backend = on_cpu, .observe_outputs = false};
  const auto simulation = simulate(project, options);
  EXPECT_TRUE(simulation->plan().lifetimes.contains(simulation->model().block_at("net/a.sum_delta")));
  expect_identical(run(project, {.backend = {.device = DeviceKind::cpu, .passes = {.share_memory = false}}}, {5}),
                   run(project, options, {5}));
}

// bf16 keeps 8 bits of each factor.
TEST(Gpu, LargeProductsInBf16StayClose) {
  SKIP_WITHOUT_GPU();
  const Case large{.nodes = "it: {type: Dense, units: 601, activation: tanh, inputs: stem}", .network = "rate: 0.01"};
  const Trial trial{large, {515, 523}};
  const SimulationOptions options{.backend = {.device = DeviceKind::cuda}};
  const Outcome rounded = run(trial.project("bf16"), options, {5});
  expect_close(run(trial.project(), options, {5}), rounded, 2e-2);
  EXPECT_TRUE(rounded.end != run(trial.project("tf32"), options, {5}).end);
}

TEST(Gpu, TheLargestRecurrenceOnTheChipMatchesTheFallback) {
  SKIP_WITHOUT_GPU();
  const Case large{
      .nodes = "cell: {type: LSTM, cells: 256, peepholes: true, inputs: data}, it: {type: LastStep, inputs: cell}",
      .network = "rate: 0.01",
      .data = "shape: [37, 5], random_targets: [3]",
      .has_stem = false};
  const std::string project = Trial{large, {41, 0}}.project();
  expect_close(run(project, {.backend = {.device = DeviceKind::cuda, .passes = {.keep_on_chip = false}}}, {5}),
               run(project, {.backend = {.device = DeviceKind::cuda}}, {5}), 1e-3);
}

}  // namespace
}  // namespace ganglion::test
