// Edits, saving and rebuilding must neither change nor leak anything.
#include <fmt/core.h>
#include <malloc.h>

#include <random>

#include "base/files.hpp"
#include "editing/node_edits.hpp"
#include "engine/runtime/run_controller.hpp"
#include "formats/logs/csv_log.hpp"
#include "live/live_run.hpp"
#include "nodes/registry.hpp"
#include "tests/support/german_locale.hpp"

namespace ganglion::test {
namespace {

const std::string awkward_names = R"(precision: fp32
nodes:
  no: {type: Dataset, values: [[0.5, 1], [1234.5, 2]], target_values: [1, 0], scale: 0.001}
  net:
    type: Network
    nodes:
      null: {type: Dense, units: 3, activation: tanh, inputs: no}
      010: {type: Dense, units: 1, inputs: "null"}
      loss: {type: Loss, inputs: [010, no.targets]}
)";

Model checked_model_of(const Project& project) {
  const auto revision = editing::make_revision(project, standard_nodes());
  if (revision->has_errors()) throw std::logic_error(revision->problems.front().cause + "\n" + project.text());
  return *revision->model;
}

Project edited(const Project& project, const std::function<void(editing::Draft&)>& edit) {
  editing::Draft draft(project, standard_nodes());
  edit(draft);
  return draft.project();
}

std::string checkpoint_after(std::int64_t steps, const Project& project, const BackendRequest& backend) {
  const TemporaryFolder folder;
  RunController run(project, standard_nodes(), checked_model_of(project), {.simulation = {.backend = backend}}, {});
  run.run(steps, {});
  run.save(run.claim(folder / "run", FileKind::checkpoint));
  return read_file(folder / "run");
}

TEST(RoundTrip, AwkwardNamesSurviveSaving) {
  const TemporaryFolder folder;
  Project project = project_of(awkward_names);
  const auto rename = [&](const std::string& from, const std::string& to) {
    folder.write("p.yaml",
                 edited(project, [&](editing::Draft& draft) { editing::rename_node(draft, from, to); }).text());
    project = Project::open(folder / "p.yaml");
  };
  const auto weights = [&] {
    Simulation simulation(checked_model_of(project), {.backend = on_cpu});
    simulation.run(5);
    return std::pair(simulation.read("net/null.weights"), simulation.read("net/010.weights"));
  };
  const auto before = weights();
  for (const auto& [address, away] : {std::pair{"no", "off"}, {"net/null", "net/~"}, {"net/010", "net/1e3"}}) {
    rename(address, split_address(away).second);
    rename(away, split_address(address).second);
  }
  EXPECT_TRUE(weights() == before) << project.text();
}

TEST(RoundTrip, TheBytesAreTheSameUnderAGermanLocale) {
  const auto work = [] {
    const TemporaryFolder folder;
    Project project = project_of(awkward_names);
    project.set("net.rate", "0.001");
    CsvLog(folder / "log.csv", {{"a", 1}}, 999).write({std::vector{1234.5F}}, 1);
    return std::vector{project.text(), checkpoint_after(1200, project, on_cpu), read_file(folder / "log.csv")};
  };
  const std::vector<std::string> plain = work();
  const GermanLocale german;
  if (!GermanLocale::is_in_force()) GTEST_SKIP() << "localedef cannot make de_DE; Debian has it in 'locales'";
  EXPECT_TRUE(work() == plain);
}

TEST(RoundTrip, AProjectMayBeInAnyCase) {
  const std::string shouted =
      "Seed: 4  # lucky\nNODES:\n  # first\n  A: {Type: CONSTANT, Value: [[1]]}\n  b: {TYPE: dense, Units: 2, "
      "Activation: Tanh, Inputs: "
      "A}\n";
  Project project = project_of(shouted);
  project.set("b.Units", "3");
  EXPECT_TRUE(contains(project.text(), "seed: 4  # lucky\nnodes:\n  # first\n  A:"));
  const auto plain = simulate(
      "seed: 4\nnodes: {A: {type: Constant, value: [[1]]}, b: {type: Dense, units: 3, activation: tanh, inputs: A}}");
  Simulation simulation(checked_model_of(Project::from_text(project.text(), "p.yaml")), {.backend = on_cpu});
  simulation.run(1);
  plain->run(1);
  EXPECT_EQ(floats(simulation, "b.output"), floats(*plain, "b.output"));
}

class Rebuilt : public testing::TestWithParam<DeviceKind> {
 protected:
  void SetUp() override {
    if (GetParam() == DeviceKind::cuda) {
      SKIP_WITHOUT_GPU();
    }
  }
};

TEST_P(Rebuilt, AnEditedGraphRunsLikeTheSameGraphSavedAndReloaded) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> choices{
      {"net.rate", {"0.1", "0.003", ""}}, {"net.optimizer", {"adam", "rmsprop", ""}}, {"net/null.units", {"2", "5"}},
      {"no.scale", {"0.002", "1e-4"}},    {"no.standardize", {"true", ""}},           {".seed", {"3", "4"}}};
  const TemporaryFolder folder;
  std::mt19937 random(1);
  for (int trial = 0; trial < 6; ++trial) {
    Project project = project_of(awkward_names);
    live::Workbench bench([](const live::Message& /*message*/) {});
    bench.set_device(GetParam());
    for (int edit = 0; edit < 8; ++edit) {
      const auto& [address, values] = choices[random() % choices.size()];
      project = edited(project, [&, address = address, value = values[random() % values.size()]](
                                    editing::Draft& draft) { editing::set_property(draft, address, value); });
      bench.revise(editing::make_revision(project, standard_nodes()), {});
      bench.catch_up();
      bench.prepare();
    }
    bench.run(20);
    bench.save({{folder / "edited"}});
    folder.write("p.yaml", project.text());
    const Project reopened = Project::open(folder / "p.yaml");
    EXPECT_TRUE(read_file(folder / "edited") == checkpoint_after(20, reopened, {.device = GetParam()}))
        << project.text();
  }
}

TEST_P(Rebuilt, ARunThatTurnsNanStopsOnceAndCanBeSavedNoMore) {
  const TemporaryFolder folder;
  Project project = project_of(awkward_names);
  live::Workbench bench([](const live::Message& /*message*/) {});
  bench.set_device(GetParam());
  bench.revise(editing::make_revision(project, standard_nodes()), {});
  bench.run(10);
  project.set("net.rate", "1e30");
  bench.revise(editing::make_revision(project, standard_nodes()), {});
  bench.catch_up();
  try {
    for (int launch = 0; launch < 1'000'000; ++launch) bench.run(10);
    FAIL() << "it did not stop";
  } catch (const Diverged& halt) {
    EXPECT_TRUE(contains(halt.what(), "step 12 gave"));
  }
  EXPECT_NO_THROW(bench.run(10));
  EXPECT_THROW(bench.save({{folder / "run"}}), Diverged);
}

TEST_P(Rebuilt, TwoHundredTimesMemoryStaysLevel) {
  const std::unique_ptr<Device> device = GetParam() == DeviceKind::cuda ? open_cuda() : open_cpu();
  const auto held_on_host = [] { return static_cast<std::int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  live::Workbench bench([](const live::Message& /*message*/) {});
  bench.set_device(GetParam());
  bench.set_keeping(0, {});  // the timeline grows on purpose, up to a bound of its own
  const auto rebuild = [&](int times) {
    for (int time = 0; time < times; ++time) {
      // The first is resident on a GPU, and the second needs cuBLAS.
      const std::string body = fmt::format(
          "nodes: {{data: {{type: Dataset, random_rows: 9, shape: [520], random_targets: [520], batch: {}}},"
          "net: {{type: Network, rate: 1e-4, nodes: {{a: {{type: Dense, units: {}, inputs: data}}, b: {{type: Dense, "
          "units: 520, inputs: a}},"
          "loss: {{type: Loss, inputs: [b, data.targets]}}}}}}}}",
          time % 2 == 0 ? 1 : 260, time % 2 == 0 ? 2 : 520);
      bench.revise(editing::make_revision(project_of(body), standard_nodes()), {});
      bench.catch_up();
      bench.run(1);
    }
  };
  rebuild(10);
  const std::int64_t host = held_on_host();
  const auto free_on_device = static_cast<std::int64_t>(device->free_bytes());
  rebuild(200);
  EXPECT_LT(held_on_host() - host, 200 * 1024);
  EXPECT_LT(free_on_device - static_cast<std::int64_t>(device->free_bytes()), 4 << 20);
}

INSTANTIATE_TEST_SUITE_P(OnEachDevice, Rebuilt, testing::Values(DeviceKind::cpu, DeviceKind::cuda),
                         [](const auto& info) { return name_of(info.param); });

}  // namespace
}  // namespace ganglion::test
