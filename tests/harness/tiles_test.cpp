// Batches that are cut into tiles, for a kernel of their own or within a resident step.
#include "engine/compiler/passes/tall_batches.hpp"
#include "engine/ir/scheduler.hpp"
#include "tests/harness/outcome.hpp"

namespace ganglion::test {
namespace {

constexpr int tiled_steps = 4;

std::vector<Tiling> tilings_in(const std::vector<Phase>& phases) {
  std::vector<Tiling> found;
  for (const Phase& phase : phases) {
    for (const Job& job : phase) {
      const Repeat* repeat = job.commands.front().repeat();
      if (repeat != nullptr && repeat->tiling) found.push_back(*repeat->tiling);
      std::ranges::copy(tilings_in(job.inner), std::back_inserter(found));
    }
  }
  return found;
}

std::string narrow_layers(int batch, int units, const std::string& middle, const std::string& precision) {
  return fmt::format(R"(precision: {}
nodes:
  data: {{type: Dataset, random_rows: 9000, shape: [7], random_classes: 3, batch: {}}}
  net:
    {{type: Network, optimizer: sgd, rate: 0.1, clip_norm: 1, nodes: {{
      first: {{type: Dense, units: {}, activation: tanh, inputs: data}},
      middle: {{{}, inputs: first}},
      second: {{type: Dense, units: {}, activation: gelu, inputs: middle}},
      out: {{type: Dense, units: 3, inputs: second}},
      loss: {{type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}}}}}}
)",
                     precision, batch, units, middle, units);
}

Plan plan_for_hopper(const std::string& project, int resident_threads) {
  Model model = model_of(project);
  Program program = record_step(model, Purpose::run);
  const Target target{model.graph.precision, {8, 227 * 1024, 132}, resident_threads};
  if (resident_threads == 0) tile_over_grid(program, model.blocks, {}, target);
  return make_plan(program, model.blocks, {}, {}, target);
}

TEST(Tiles, ATallBatchTakesOneKernelOnTensorCores) {
  const std::vector<Tiling> tilings =
      tilings_in(plan_for_hopper(narrow_layers(8192, 48, "type: Dropout", "tf32"), 0).phases);
  ASSERT_EQ(tilings.size(), 1);
  EXPECT_EQ(tilings[0].groups * tilings[0].turns * tilings[0].rows, 8192);
  EXPECT_TRUE(tilings_in(plan_for_hopper(narrow_layers(8192, 48, "type: Dropout", "fp32"), 0).phases).empty());
  EXPECT_TRUE(tilings_in(plan_for_hopper(narrow_layers(512, 48, "type: Dropout", "tf32"), 0).phases).empty());
}

TEST(Tiles, AResidentStepLoopsOverABatchThatDoesNotFit) {
  const auto plan = [](int batch) {
    return plan_for_hopper(narrow_layers(batch, 64, "type: Dropout", "fp32"), resident::workers);
  };
  EXPECT_TRUE(tilings_in(plan(32).phases).empty());
  const Plan tiled = plan(512);
  ASSERT_EQ(tilings_in(tiled.phases).size(), 1);
  for (const auto& [block, placement] : tiled.residence->placements) {
    if (tiled.residence->origins[block].block >= 0) continue;
    EXPECT_NE(placement.storage, resident::Storage::private_global) << tiled.residence->blocks[block].address;
  }
}

// Returns whether it has tiles.
bool check_tiles(const std::string& project, ExecutorKind executor, double tolerance) {
  const BackendRequest backend{DeviceKind::cuda, executor};
  if (executor == ExecutorKind::resident &&
      !resident::find_obstacle(record_step(model_of(project), Purpose::run)).empty())
    return false;
  if (tilings_in(simulate(project, {.backend = backend})->plan().phases).empty()) return false;
  const Outcome watched = run(project, {.backend = backend, .guard_blocks = true}, {1, tiled_steps - 1});
  expect_close(run(project, {.backend = on_cpu}, {tiled_steps}), watched, tolerance);
  expect_identical(watched, run(project, {.backend = backend, .observe_outputs = false}, {tiled_steps}));
  return true;
}

TEST(Tiles, GpuMatchesTheCpuWhateverIsObserved) {
  SKIP_WITHOUT_GPU();
  for (const auto& [batch, units, middle] : {std::tuple{8192, 64, "type: Dropout"}, {5000, 37, "type: BatchNorm"}})
    EXPECT_TRUE(check_tiles(narrow_layers(batch, units, middle, "tf32"), ExecutorKind::graph, 1e-2)) << batch;
  // The second has as many units as rows.
  for (const auto& [batch, units, middle] : {std::tuple{510, 37, "type: Dropout"}, {112, 112, "type: Dropout"}})
    EXPECT_TRUE(check_tiles(narrow_layers(batch, units, middle, "fp32"), ExecutorKind::resident, 1e-3)) << batch;
}

class InTiles : public testing::TestWithParam<Trial> {};

TEST_P(InTiles, GpuMatchesCpu) {
  SKIP_WITHOUT_GPU();
  const bool is_tall = GetParam().size.batch >= 4096;
  if (!check_tiles(GetParam().project(is_tall ? "tf32" : "fp32"),
                   is_tall ? ExecutorKind::graph : ExecutorKind::resident,
                   !is_tall                       ? 1e-3
                   : GetParam().subject.has_kinks ? 5e-2
                                                  : 1e-2))
    GTEST_SKIP() << "it has no tiles";
}

std::vector<Trial> tall_trials() {
  std::vector<Trial> trials = trials_at({{1000, 44}, {4224, 44}});
  // Their Replay is too small for so many copies.
  std::erase_if(trials, [](const Trial& trial) {
    return trial.subject.name == "cart_pole" || trial.subject.name == "pendulum" || trial.subject.name == "pong";
  });
  return trials;
}

// Without a GPU too, so that a case that the planner cannot cut is found anywhere.
TEST(Tiles, EveryCaseCanBePlanned) {
  int tiled = 0;
  for (const Trial& trial : tall_trials()) {
    if (trial.size.batch >= 4096) tiled += tilings_in(plan_for_hopper(trial.project("tf32"), 0).phases).empty() ? 0 : 1;
  }
  EXPECT_GT(tiled, 50);
}

INSTANTIATE_TEST_SUITE_P(Nodes, InTiles, testing::ValuesIn(tall_trials()), TrialName());

}  // namespace
}  // namespace ganglion::test
