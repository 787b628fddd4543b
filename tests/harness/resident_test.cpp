#include "engine/ir/scheduler.hpp"
#include "engine/runtime/population.hpp"
#include "tests/harness/outcome.hpp"

#ifdef GANGLION_HAS_CUDA
#include "engine/cuda/codegen/resident_source.hpp"
#include "engine/cuda/compiler.hpp"
#endif

namespace ganglion::test {
namespace {

constexpr int resident_steps = 5;
const BackendRequest on_chip{.device = DeviceKind::cuda, .executor = ExecutorKind::resident};
constexpr resident::Chip hopper{8, 227 * 1024, 132};

Plan resident_plan(const Model& model, bool keeps_all, resident::Chip chip = hopper) {
  const Program program = record_step(model, Purpose::run);
  std::vector<bool> kept;
  for (const Block& block : model.blocks) kept.push_back(keeps_all || block.is_carried());
  return make_plan(program, model.blocks, kept, {}, {model.graph.precision, chip, resident::threads_for(program)});
}

bool is_too_large(const std::string& project) {
  return !resident::find_obstacle(record_step(model_of(project), Purpose::run)).empty();
}

std::string online(int inputs, int units, const std::string& network = "optimizer: sgd") {
  return fmt::format(R"(precision: fp32
nodes:
  data: {{type: Dataset, random_rows: 7, shape: [{}], random_classes: 5}}
  net:
    {{type: Network, {}, nodes: {{
      hidden: {{type: Dense, units: {}, activation: tanh, inputs: data}},
      out: {{type: Dense, units: 5, inputs: hidden}},
      loss: {{type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}}}}}}
)",
                     inputs, network, units);
}

TEST(Resident, ALargeMatrixIsSharedOutAsTheGpuAllows) {
  const Model model = model_of(online(531, 93));
  const BlockId weights = model.block_at("net/hidden.weights");
  for (const bool keeps_all : {false, true}) {
    const resident::Residence residence = *resident_plan(model, keeps_all).residence;
    EXPECT_EQ(residence.thread_blocks, 8);
    EXPECT_EQ(residence.placements.at(weights).storage, resident::Storage::registers);
    EXPECT_TRUE(residence.placements.at(model.block_at("data.features")).is_double_buffered);
  }
  const resident::Residence older = *resident_plan(model, false, {1, 64 * 1024, 40}).residence;
  EXPECT_EQ(older.cluster_blocks(), 1);
  EXPECT_LE(older.thread_blocks, 40);
  EXPECT_LE(older.shared_bytes, 64 * 1024);
}

TEST(Resident, APopulationLeavesTheGridWhereClustersServe) {
  const Model model = model_of(online(784, 128, "optimizer: adam"));
  EXPECT_TRUE(resident_plan(model, false).residence->spans_grid);
  resident::Chip shared = hopper;
  shared.members = 32;
  EXPECT_FALSE(resident_plan(model, false, shared).residence->spans_grid);
}

TEST(Resident, TheWorkersSpendNothingOnALossThatIsOnlyRecorded) {
  const std::string project = online(20, 30);
  const auto watched = simulate(project, {.backend = on_cpu, .tracked = {{"net/loss.value"}}});
  const Plan plan =
      make_plan(watched->program(), watched->model().blocks, {}, {}, {Precision::fp32, hopper, resident::workers});
  ASSERT_TRUE(plan.residence->has_late_phase);
  EXPECT_EQ(resident::parts_of(plan).late.front().back().commands.front().task, Tracker::task);
  const Plan unwatched = resident_plan(model_of(project), false);
  EXPECT_EQ(resident::parts_of(plan).main.size(), resident::parts_of(unwatched).main.size());
}

// The kernels of a cluster, with what can be watched in one.
TEST(Resident, GpuClustersMatchTheCpuWhateverIsObserved) {
  SKIP_WITHOUT_GPU();
  for (const std::string& project :
       {online(531, 93), online(784, 128, "optimizer: adam"), online(1500, 17, "optimizer: sgd, momentum: 0.9")}) {
    SimulationOptions watching{.backend = on_chip, .observed = {"net/hidden.weights_delta"}, .guard_blocks = true};
    watching.tracked = {{"net/hidden.weights", 9000}, {"net/loss.value"}};
    SimulationOptions on_the_cpu = watching;
    on_the_cpu.backend = on_cpu;
    const Outcome watched = run(project, watching, {2, resident_steps - 2});
    expect_close(run(project, on_the_cpu, {resident_steps}), watched, 1e-3);
    expect_identical(watched, run(project, {.backend = on_chip, .observe_outputs = false}, {resident_steps}));

    const std::unique_ptr<Simulation> simulation = simulate(project, watching);
    EXPECT_GT(simulation->plan().residence->thread_blocks, 1);
    std::vector<float> tracked;
    simulation->run(resident_steps, [&](const Trace& trace) { tracked = floats(trace.blocks[0]); });
    const std::vector<float> weights = floats(*simulation, "net/hidden.weights");
    EXPECT_TRUE(std::ranges::equal(std::span(tracked).last(9000), std::span(weights).first(9000)));
  }
}

TEST(Resident, GpuWithoutClustersMatchesTheCpu) {
  SKIP_WITHOUT_GPU();
  std::vector<std::string> projects{online(531, 93), online(784, 128, "optimizer: adam")};
  for (const Trial& trial : trials_at({{3, 33}})) {
    if (trial.subject.name.ends_with("cluster")) projects.push_back(trial.project());
  }
  for (const std::string& project : projects) {
    for (const ExecutorKind executor : {ExecutorKind::graph, ExecutorKind::resident}) {
      const SimulationOptions options{.backend = {DeviceKind::cuda, executor, {.use_clusters = false}}};
      expect_close(run(project, {.backend = on_cpu}, {resident_steps}), run(project, options, {resident_steps}), 1e-3);
      const auto simulation = simulate(project, options);
      const Plan& plan = simulation->plan();
      EXPECT_EQ(plan.residence ? plan.residence->cluster_blocks() : 1, 1);
      for (const Phase& phase : plan.phases) {
        for (const Job& job : phase) EXPECT_EQ(job.cluster ? job.cluster->blocks : 1, 1);
      }
    }
  }
}

TEST(Resident, GpuRecordsEveryStep) {
  SKIP_WITHOUT_GPU();
  for (const std::string& project : {online(1, 1), online(20, 30), online(531, 93)}) {
    const auto traced = [&](const BackendRequest& backend) {
      std::vector<float> values;
      const auto simulation =
          simulate(project, {.backend = backend,
                             .tracked = {{"net/loss.value"}, {"net/out.output"}, {"data.targets"}, {"net/out.bias"}}});
      for (const int launch : {1, 6}) {
        simulation->run(launch, [&](const Trace& trace) {
          for (const Array& block : trace.blocks) std::ranges::copy(floats(block), std::back_inserter(values));
        });
      }
      return values;
    };
    expect_near(traced(on_chip), traced(on_cpu));
  }
}

TEST(Resident, GpuMembersOfAPopulationEqualTheirOwnRuns) {
  SKIP_WITHOUT_GPU();
  std::vector<std::string> projects;
  for (int seed = 0; seed < 3; ++seed) {
    projects.push_back(fmt::format("seed: {}\n", seed) + online(531, 93));
    projects.push_back(online(2, 2, fmt::format("rate: 0.{}", seed + 1)));
    projects.push_back(online(3000, 3, fmt::format("rate: 0.0{}", seed + 1)));
  }
  std::vector<std::unique_ptr<Simulation>> members;
  std::vector<Simulation*> pointers;
  pointers.reserve(projects.size());
  for (const std::string& project : projects)
    pointers.push_back(members.emplace_back(simulate(project, {.backend = on_chip})).get());
  Population(pointers).run(resident_steps);
  for (std::size_t index = 0; index < projects.size(); ++index)
    expect_identical(run(projects[index], {.backend = on_chip}, {resident_steps}),
                     {{}, readable_blocks(*members[index])});
}

// The tests below skip what is too large, which must not come to be everything of some node.
TEST(Resident, EveryCaseFitsAtItsSmallestSize) {
  for (const Trial& trial : trials_at({{1, 1}})) {
    // Its formulas are too many at any size, and the other worlds of formulas stand for it.
    if (trial.subject.name == "tic_tac_toe") continue;
    EXPECT_FALSE(is_too_large(trial.project())) << trial;
  }
}

class OnTheChip : public testing::TestWithParam<Trial> {};

TEST_P(OnTheChip, GpuMatchesCpu) {
  SKIP_WITHOUT_GPU();
  const std::string project = GetParam().project();
  if (is_too_large(project)) GTEST_SKIP() << "it is too large to be resident";
  const Outcome at_once = run(project, {.backend = on_chip, .tracked = {{"net/loss.value"}}}, {resident_steps});
  expect_close(run(project, {.backend = on_cpu}, {resident_steps}), at_once, 1e-3);
  expect_identical(at_once,
                   run(project, {.backend = on_chip, .observe_outputs = false}, std::vector(resident_steps, 1)));
}

INSTANTIATE_TEST_SUITE_P(Nodes, OnTheChip, testing::ValuesIn(trials_at({{1, 1}, {1, 133}, {35, 33}})), TrialName());

class OnTensorCores : public testing::TestWithParam<Trial> {};

TEST_P(OnTensorCores, GpuStaysClose) {
  SKIP_WITHOUT_GPU();
  const std::string project = GetParam().project("tf32");
  if (is_too_large(project)) GTEST_SKIP() << "it is too large to be resident";
  Outcome rounded = run(project, {.backend = on_chip, .observe_outputs = false}, {resident_steps});
  // The mean of values that were centred before, so it holds little but rounding.
  rounded.end.erase("net/cell.output_mean");
  expect_close(run(project, {.backend = on_cpu}, {resident_steps}), rounded,
               GetParam().subject.has_kinks ? 5e-2 : 1e-2);
}

INSTANTIATE_TEST_SUITE_P(Nodes, OnTensorCores, testing::ValuesIn(trials_at({{35, 44}})), TrialName());

#ifdef GANGLION_HAS_CUDA
// So that a machine with the toolkit and no GPU still finds broken source.
TEST(Resident, SourceCompilesForEveryKindOfTeam) {
  SKIP_WITHOUT_CUDA_PART(cuda::why_no_compiler());
  if (why_no_gpu().empty()) GTEST_SKIP() << "the GPU's own tests compile it";
  std::vector<std::string> projects{online(1, 1), online(531, 93)};
  const std::vector<Trial> trials = trials_at({{19, 20}});
  for (std::size_t index = 0; index < trials.size(); index += 12) projects.push_back(trials[index].project("tf32"));
  for (const auto& [architecture, chip] : {std::pair{90, hopper}, {75, {1, 64 * 1024, 40}}}) {
    for (const std::string& project : std::span(projects).first(architecture == 90 ? projects.size() : 3)) {
      const Model model = model_of(project);
      const cuda::Module source = cuda::write_resident_source(resident_plan(model, true, chip), false).module;
      EXPECT_TRUE(cuda::compile(source, architecture).starts_with("\177ELF"));
    }
  }
}
#endif

}  // namespace
}  // namespace ganglion::test
