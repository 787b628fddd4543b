#include "live/live_run.hpp"

#include <sys/stat.h>

#include <cmath>
#include <fstream>

#include "base/files.hpp"
#include "tests/live/live_fixture.hpp"

namespace ganglion::test {
namespace {

const std::string learner = R"(seed: 3
precision: fp32
nodes:
  data: {type: Dataset, random_rows: 24, shape: [1, 6, 6], random_classes: 3, batch: 5,  shuffle: true}
  knob: {type: Slider, value: 0.25}
  net:
    type: Network
    optimizer: adam
    nodes:
      conv: {type: Convolution, filters: 3, size: 3, activation: relu, inputs: data}
      drop: {type: Dropout, inputs: conv}
      hidden: {type: Dense, units: 7, activation: tanh, inputs: drop}
      out: {type: Dense, units: 3, inputs: hidden}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
)";

live::Watch watch_of(const Model& model, std::size_t every) {
  live::Watch watch;
  for (std::size_t id = 0; id < model.blocks.size(); id += every) {
    if (model.blocks[id].size() < 100'000) watch.blocks.insert(model.blocks[id].address);
    if (model.blocks[id].role != Role::scratch && id % 4 == 0) watch.histories[model.blocks[id].address] = 8;
  }
  return watch;
}

TEST_P(Live, ObserversNeverChangeAResult) {
  std::vector<Project> projects{project_of(learner)};
  for (const char* sample :
       {"xor", "sine-bptt", "sine-rtrl", "text-generate", "gridworld-q", "pendulum-pid", "cartpole-dqn", "text-lstm"})
    projects.push_back(Project::open(sample_path(sample)));
  projects.back().set("data.window", "9");
  projects.back().set("net/cell.cells", "12");
  for (const Project& project : projects) {
    open(project);
    for (const std::size_t every : {1, 3}) {
      run.watch(watch_of(*revision->model, every));
      advance(19);
    }
    expect_as_headless(38);
  }
}

TEST_P(Live, ProfilingAndEvaluatingLeaveNoTrace) {
  open(Project::open(sample_path("sine-bptt")));
  advance(21);
  run.profile();
  run.evaluate();
  EXPECT_TRUE(contains(told(Message::Kind::note), "after 21 steps: net/loss.value"));
  const live::Profile profile = *settled()->profile;
  EXPECT_GT(profile.tasks.at(0).seconds, 0);
  EXPECT_EQ(std::ranges::count(profile.tasks, "net/cell forward", &live::TaskTime::task), 1);
  advance(20);
  expect_as_headless(41);
}

TEST_P(Live, TheProfileFindsTheSlowTask) {
  open(project_of(R"(nodes:
  source: {type: Constant, shape: [512, 1024], value: 1}
  small: {type: Dense, units: 2, inputs: source}
  large: {type: Dense, units: 2048, inputs: source}
)"));
  run.profile();
  EXPECT_EQ(settled()->profile->tasks.at(0).task, "large forward");
}

TEST_P(Live, SteppingByTasksGivesWhatAStepGives) {
  open(project_of(learner));
  advance(3);
  const std::vector<float> start = values("net/conv.weights");
  int tasks = 0;
  for (; settled()->steps < 5; ++tasks) run.step_task();
  EXPECT_GT(tasks, 20);
  const std::vector<float> by_tasks = values("net/conv.weights");
  EXPECT_NE(by_tasks, start);
  run.reset();
  advance(5);
  expect_near(by_tasks, values("net/conv.weights"));
}

TEST_P(Live, ABreakpointStopsBeforeItsTaskInEveryStep) {
  open(project_of(learner));
  run.set_breaks({.tasks = {"net/out forward"}});
  for (const int steps : {0, 1}) {
    run.run();
    EXPECT_EQ(settled()->next_task_name, "net/out forward");
    EXPECT_EQ(settled()->steps, steps);
  }
}

TEST_P(Live, TheFirstNanIsNamedWithItsStep) {
  open(project_of(
      "nodes:\n  root: {type: Expression, formula: sqrt(6.5 - step)}\n  later: {type: Activation, inputs: root}\n"));
  run.set_breaks({.on_nan = true});
  run.run();
  EXPECT_TRUE(contains(told(Message::Kind::error), "a NaN to 'root.output', at index 0, in step 8"));
}

TEST_P(Live, AHistoryKeepsASpikeOfOneStep) {
  open(project_of("nodes:\n  spike: {type: Expression, formula: 9 * (step == 31337)}\n"));
  run.watch({.histories = {{"spike.output", 1}}});
  advance(50'000);
  const live::History history = settled()->histories.at("spike.output");
  EXPECT_EQ(history.steps(), 50'000);
  EXPECT_GT(history.stretch_length(), 1);
  for (std::int64_t index = 0; index < history.stretches(); ++index)
    EXPECT_EQ(history.stretch(index, 0).most, index == 31337 / history.stretch_length() ? 9 : 0);
}

TEST_P(Live, RatesSlidersAndSwitchesApplyWhileItRuns) {
  open(project_of(learner));
  const auto is_frozen = [&](const std::string& address) {
    const std::vector<float> before = values(address);
    advance(3);
    return values(address) == before;
  };
  run.run();
  set("knob.value", "0.75");
  set("net.rate", "0");
  run.pause();
  EXPECT_TRUE(is_frozen("net/out.weights"));
  EXPECT_EQ(values("knob.output"), std::vector{0.75F});
  run.run();
  set("net.rate", "0.01");
  edit([](editing::Draft& draft) { editing::switch_task(draft, "net/hidden", "update", false); });
  while (run.is_busy()) std::this_thread::yield();
  EXPECT_TRUE(run.is_running());
  run.pause();
  EXPECT_FALSE(is_frozen("net/out.weights"));
  EXPECT_TRUE(is_frozen("net/hidden.weights"));
}

TEST_P(Live, AStructuralEditKeepsTheWeightsThatFit) {
  open(project_of(learner));
  advance(10);
  const std::vector<float> conv = values("net/conv.weights");
  const std::vector<float> hidden = values("net/hidden.weights");
  set("net/hidden.units", "9");
  EXPECT_TRUE(
      contains(told(Message::Kind::note), "start anew: net/hidden.weights, net/hidden.bias, net/out.weights\n"));
  set("net/hidden.units", "none");
  edit([](editing::Draft& draft) { editing::rename_node(draft, "net/conv", "eye"); });
  set("net/hidden.units", "7");
  EXPECT_EQ(values("net/eye.weights"), conv);
  EXPECT_EQ(values("net/hidden.weights"), hidden);
  EXPECT_EQ(settled()->steps, 10);
}

TEST_P(Live, ARunGoesOnExactlyAfterAnEditElsewhereOrACheckpoint) {
  const TemporaryFolder folder;
  open(project_of(learner));
  advance(7);
  edit([](editing::Draft& draft) { editing::add_node(draft, "", *find_named(standard_nodes(), "Constant")); });
  advance(6);
  run.save_checkpoint(folder / "state.safetensors");
  run.reset();
  EXPECT_EQ(settled()->steps, 0);
  run.resume(folder / "state.safetensors");
  run.run_to(20);
  expect_as_headless(20);
}

TEST_P(Live, AResumedRunKeepsItsSeedThroughEditsUntilAReset) {
  const TemporaryFolder folder;
  open(project_of(learner));
  const std::vector<float> first_of_seed_3 = values("net/out.weights");
  advance(7);
  run.save_checkpoint(folder / "state.safetensors");
  const RevisionPointer original = revision;
  set(".seed", "4");
  run.resume(folder / "state.safetensors");
  advance(2);
  set("knob.value", "0.5");
  advance(2);
  edit([](editing::Draft& draft) { editing::add_node(draft, "", *find_named(standard_nodes(), "Constant")); });
  run.run_to(20);
  revision = original;
  expect_as_headless(20);
  run.reset();
  EXPECT_NE(values("net/out.weights"), first_of_seed_3);
}

TEST_P(Live, WeightsAreEvaluatedOnlyInTheGraphThatTrainedThem) {
  Project project = project_of(learner);
  project.set("data.held_out", "0.25");
  open(Project::from_text(project.text(), project.path()));
  const auto refusal = [&] {
    run.evaluate();
    return told(Message::Kind::error);
  };
  advance(3);
  set("net/hidden.activation", "relu");
  EXPECT_TRUE(contains(refusal(), "activation was tanh"));
  set("net/hidden.activation", "tanh");
  set("net/drop.rate", "0.1");
  edit([](editing::Draft& draft) { editing::rename_node(draft, "net/conv", "eye"); });
  EXPECT_EQ(refusal(), "");
  set("net/hidden.units", "5");
  EXPECT_TRUE(contains(refusal(), "untrained: [net/hidden.weights"));
  advance(1);
  EXPECT_EQ(refusal(), "");
}

TEST_P(Live, AChangeOfDeviceKeepsTheState) {
  open(project_of(learner));
  advance(4);
  const std::vector<float> before = values("net/out.weights");
  run.set_device(GetParam() == DeviceKind::cuda ? std::optional(DeviceKind::cpu) : std::nullopt);
  EXPECT_EQ(values("net/out.weights"), before);
  EXPECT_EQ(settled()->steps, 4);
}

TEST_P(Live, ARunStaysWhereItIsIfTheGpuIsMissing) {
  if (why_no_gpu().empty()) GTEST_SKIP() << "there is a GPU";
  open(project_of(learner));
  advance(4);
  run.set_device(DeviceKind::cuda);
  EXPECT_TRUE(contains(told(Message::Kind::error), "stays on the CPU"));
  EXPECT_EQ(settled()->steps, 4);
  EXPECT_EQ(settled()->chosen_device, DeviceKind::cpu);
  advance(2);
  expect_as_headless(6);
}

TEST_P(Live, AFailedAssertionStopsTheRunAndSaysWhy) {
  open(
      project_of("nodes:\n  early: {type: Expression, formula: step < 5}\n  check: {type: Assert, message: too late, "
                 "inputs: early}\n"));
  run.run();
  EXPECT_TRUE(contains(told(Message::Kind::error), "too late"));
  // The step that is under way fails once more, and the edit still arrives.
  run.step_task();
  set("early.formula", "step >= 0");
  EXPECT_TRUE(contains(told(Message::Kind::error), "too late"));
  advance(9);
  EXPECT_EQ(told(Message::Kind::error), "");
}

TEST_P(Live, OnlyUndoBringsBackWhatADeletedNodeHeld) {
  const TemporaryFolder folder;
  open(project_of(learner +
                  fmt::format("  log: {{type: Logger, file: {}, inputs: knob}}\n", (folder / "log.csv").string())));
  const std::vector<float> start = values("net/out.weights");
  advance(2);
  const std::vector<float> learned = values("net/out.weights");
  const RevisionPointer whole = revision;
  editing::Draft draft(whole->project, standard_nodes());
  editing::remove_nodes(draft, {"net", "log"});
  run.revise(revision_of(draft.project()), draft.moves());
  run.wait();
  run.revise(revision_of(project_of(learner)));
  EXPECT_EQ(values("net/out.weights"), start);
  run.revise(revision_of(draft.project()));
  run.wait();
  run.revise(whole, editing::reversed(draft.moves()));
  EXPECT_EQ(values("net/out.weights"), learned);
  advance(1);
  EXPECT_EQ(read_file(folder / "log.csv"), "step,knob.output\n1,0.25\n2,0.25\n3,0.25\n");
}

TEST_P(Live, NamingAWeightsFileLoadsIt) {
  const TemporaryFolder folder;
  open(project_of(learner));
  advance(2);
  const std::vector<float> saved = values("net/out.weights");
  run.save_checkpoint(folder / "two.safetensors");
  advance(2);
  set(".weights", folder / "two.safetensors");
  EXPECT_EQ(values("net/out.weights"), saved);
}

TEST_P(Live, AQuietPipeCanBePausedAndLosesNothing) {
  const TemporaryFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  open(project_of(
      fmt::format("nodes:\n  feed: {{type: Stream, shape: [1, 1], file: {}}}\n", (folder / "pipe").string())));
  run.run();
  std::ofstream pipe(folder / "pipe");
  pipe << "1\n2" << std::flush;
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  run.pause();
  const std::int64_t done = settled()->steps;
  pipe << "5\n" << std::flush;
  advance(2 - done);
  EXPECT_EQ(values("feed.output"), std::vector{25.0F});
}

TEST_P(Live, ProjectsOpenInTurnWhileAnotherThreadTakesSnapshots) {
  std::atomic<bool> is_done = false;
  std::atomic<std::int64_t> most_steps = 0;
  std::thread watcher([&] {
    for (; !is_done; std::this_thread::sleep_for(std::chrono::milliseconds(1)))
      most_steps = std::max(most_steps.load(), run.snapshot()->steps);
  });
  for (const char* sample : {"xor", "life", "sine-rtrl", "text-generate", "pendulum-pid", "xor"}) {
    open(Project::open(sample_path(sample)));
    set(".steps", "1000000000");  // or a schedule could end while this thread waits for a core
    run.watch(watch_of(*revision->model, 2));
    run.run();
    while (run.is_busy()) std::this_thread::yield();
    for (most_steps = 0; most_steps < 20 && run.is_running();) std::this_thread::yield();
    set(".seed", "5");
  }
  run.pause();
  EXPECT_EQ(told(Message::Kind::error), "");
  is_done = true;
  watcher.join();
}

INSTANTIATE_TEST_SUITE_P(On, Live, testing::Values(DeviceKind::cpu, DeviceKind::cuda),
                         [](const auto& each) { return name_of(each.param); });

}  // namespace
}  // namespace ganglion::test
