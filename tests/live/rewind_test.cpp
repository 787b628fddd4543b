#include <cstdlib>
#include <thread>

#include "base/files.hpp"
#include "tests/live/live_fixture.hpp"

namespace ganglion::test {
namespace {

const std::string validated = R"(seed: 3
nodes:
  data: {type: Dataset, random_rows: 60, shape: [1, 6, 6], random_classes: 3, batch: 5, shuffle: true, validation: 0.3}
  net:
    type: Network
    optimizer: adam
    rate: 0.01
    nodes:
      conv: {type: Convolution, filters: 3, size: 3, activation: relu, inputs: data}
      drop: {type: Dropout, inputs: conv}
      hidden: {type: Dense, units: 7, activation: tanh, inputs: drop}
      out: {type: Dense, units: 3, inputs: hidden}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
)";

// Spikes are on their way in every step, through fixed and through plastic connections.
const std::string delayed_spikes = R"(nodes:
  noise: {type: Expression, formula: chance < 0.1, inputs: {chance: draws}}
  draws: {type: Random, distribution: uniform, shape: [1, 50]}
  fixed: {type: Synapses, units: 400, probability: 0.02, weight: 0.5, delay: 1 + 20 * uniform(), inputs: {pre: noise}}
  plastic: {type: STDP, units: 50, probability: 0.3, weight: 0.4, w_max: 1, delay: 7, inputs: {pre: noise, post: noise}}
)";

class Rewind : public Live {
 protected:
  using Blocks = std::map<std::string, Array>;

  void TearDown() override {
    run.open(nullptr);
    run.wait();
  }

  live::Timeline timeline() { return settled()->timeline; }

  void go_to(std::int64_t id) {
    const live::Timeline now = timeline();
    const auto moment = std::ranges::find(now.moments, id, &live::Moment::id);
    ASSERT_NE(moment, now.moments.end());
    revision = revision_of(Project::from_text(*moment->project, revision->project.path()));
    run.send(live::order::Rewind{id, revision});
    run.revise(revision_of(revision->project));  // as the window's edit does
    EXPECT_EQ(timeline().shown, id);
  }

  // Going back makes a state of the present.
  std::int64_t keep_the_present() {
    go_to(timeline().moments.back().id);
    const std::int64_t id = timeline().moments.back().id;
    go_to(id);
    return id;
  }

  void watch_all() {
    live::Watch watch;
    for (const Block& block : revision->model->blocks) {
      if (block.is_carried() || (block.role == Role::output && !block.on_demand)) watch.blocks.insert(block.address);
    }
    run.watch(watch);
  }
  Blocks blocks() {
    watch_all();
    return settled()->blocks;
  }
  void expect_blocks(const Blocks& expected) {
    const Blocks now = blocks();
    for (const auto& [address, values] : expected)
      EXPECT_TRUE(now.contains(address) && now.at(address) == values) << revision->graph().name << ": " << address;
  }
  // An edit is sent only once the run has caught up, since edits that wait together count as one.
  void change(const std::string& address, const std::string& text) {
    run.wait();
    set(address, text);
    run.wait();
  }

  TemporaryFolder folder;
};

TEST_P(Rewind, RunningForwardAgainGivesTheSameBits) {
  std::vector<Project> projects{project_of(validated), project_of(delayed_spikes)};
  for (const char* sample : {"sine-bptt", "sine-rtrl", "text-generate", "gridworld-q", "cartpole-dqn", "cartpole-ppo",
                             "stdp-pattern", "two-neurons"})
    projects.push_back(Project::open(sample_path(sample)));
  for (const Project& project : projects) {
    open(project);
    run.set_speed_limit(0);
    watch_all();
    advance(113);
    const Blocks earlier = blocks();
    const std::string printed = settled()->printed;
    const std::int64_t id = keep_the_present();
    advance(187);
    const Blocks later = blocks();
    EXPECT_TRUE(later != earlier);
    go_to(id);
    EXPECT_EQ(settled()->steps, 113);
    EXPECT_EQ(settled()->printed, printed);
    expect_blocks(earlier);
    advance(187);
    expect_blocks(later);
    go_to(timeline().moments.front().id);
    run.run_to(300);
    expect_blocks(later);
    expect_as_headless(300);
  }
}

TEST_P(Rewind, StreamsAndLogsGoBackToo) {
  std::string rows;
  for (int row = 1; row <= 30; ++row) rows += std::to_string(row * row) + "\n";
  open(
      project_of(fmt::format("nodes:\n  feed: {{type: Stream, shape: [1, 1], file: {}}}\n"
                             "  log: {{type: Logger, file: {}, inputs: feed}}\n",
                             folder.write("rows.csv", rows).string(), (folder / "log.csv").string())));
  advance(2);
  const std::int64_t id = keep_the_present();
  advance(20);
  const std::string whole = read_file(folder / "log.csv");
  go_to(id);
  EXPECT_EQ(read_file(folder / "log.csv"), whole) << "looking changes no file";
  advance(1);
  EXPECT_EQ(read_file(folder / "log.csv"), "step,feed.output\n1,1\n2,4\n3,9\n");
  advance(19);
  EXPECT_EQ(read_file(folder / "log.csv"), whole);
}

TEST_P(Rewind, TheStateBeforeEachEditIsKept) {
  open(project_of(validated));
  run.watch({.histories = {{"net/loss.value", 1}}});
  advance(20);
  change("net.rate", "3");
  const std::int64_t before_the_rate = timeline().before_change;
  advance(9);
  const Blocks before_the_shape = blocks();
  change("net/hidden.units", "9");
  const std::int64_t id = timeline().before_change;
  advance(5);
  const Blocks wider = blocks();

  go_to(id);
  expect_blocks(before_the_shape);
  const std::int64_t newest = timeline().moments.back().id;
  go_to(newest);
  expect_blocks(wider);
  go_to(id);
  change("net/hidden.units", "9");
  advance(5);
  expect_blocks(wider);

  go_to(before_the_rate);
  EXPECT_EQ(std::ranges::count(timeline().moments, "the edit (net.rate 3)", &live::Moment::before), 1);
  run.watch({.histories = {{"net/loss.value", 1}}});
  advance(10);
  EXPECT_EQ(settled()->histories.at("net/loss.value").steps(), 30);
  expect_as_headless(30);
  go_to(newest);
  expect_blocks(wider);
}

TEST_P(Rewind, AfterANanItOffersTheLastGoodState) {
  open(project_of(validated));
  change("net.optimizer", "sgd");
  change("net/hidden.activation", "relu");
  advance(20);
  change("net.rate", "1e30");
  advance(50);
  EXPECT_TRUE(contains(told(Message::Kind::error), "not finite"));
  go_to(timeline().last_good);
  EXPECT_EQ(timeline().last_good, 0);
  for (const float weight : values("net/out.weights")) EXPECT_TRUE(std::isfinite(weight));
  go_to(timeline().before_change);
  advance(10);
  expect_as_headless(30);
}

TEST_P(Rewind, LoadingResumingAndResettingCanBeUndone) {
  open(project_of(validated));
  advance(3);
  run.save_checkpoint(folder / "three.safetensors");
  std::int64_t steps = 3;
  for (const live::Order& order :
       std::vector<live::Order>{live::order::LoadWeights{{folder / "three.safetensors"}},
                                live::order::Resume{{folder / "three.safetensors"}}, live::order::Reset{}}) {
    advance(4);
    steps += 4;
    const std::vector<float> before = values("net/out.weights");
    run.send(order);
    EXPECT_NE(values("net/out.weights"), before);
    go_to(timeline().before_change);
    expect_as_headless(steps);
  }
}

TEST_P(Rewind, TheRingKeepsToItsMemoryAndReachesFarBack) {
  open(project_of(validated));
  advance(1);
  for (int turn = 0; turn < 200; ++turn) {
    run.step();
    keep_the_present();
  }
  const live::Timeline full = timeline();
  EXPECT_EQ(full.moments.size(), live::StateRing::most_states);
  EXPECT_EQ(full.moments.front().steps, 0);
  EXPECT_EQ(full.moments.rbegin()[9].steps, 192);
  for (std::size_t index = 1; index < full.moments.size(); ++index)
    EXPECT_LE(full.moments[index].steps - full.moments[index - 1].steps, 20);

  run.send(live::order::SetKeeping{.timeline_bytes = full.bytes / 8});
  advance(1);
  change("net.rate", "0.5");
  EXPECT_LE(timeline().bytes, full.bytes / 8);
  EXPECT_EQ(timeline().moments.back().steps, 202);
}

TEST_P(Rewind, AResetKeepsTheCurvesUnderTheSettingsThatRan) {
  open(project_of(validated));
  run.watch({.histories = {{"net/loss.value", 1}}});
  for (const char* next_rate : {"0.1", "0.3"}) {
    advance(6);
    change("net.rate", next_rate);
    run.reset();
  }
  const std::vector<live::EarlierRun> earlier = settled()->earlier_runs;
  ASSERT_EQ(earlier.size(), 2);
  EXPECT_EQ(earlier[0].label, "net.rate 0.01");
  EXPECT_EQ(earlier[1].label, "net.rate 0.1");
  EXPECT_EQ(earlier[0].curves->histories.at("net/loss.value").steps(), 6);
  advance(1);
  EXPECT_EQ(settled()->earlier_runs[0].curves, earlier[0].curves);
  run.send(live::order::DropEarlierRuns{});
  EXPECT_TRUE(settled()->earlier_runs.empty());
}

TEST_P(Rewind, ACurveTellsOfASettingThatChangedOnItsWay) {
  open(project_of(validated));
  run.watch({.histories = {{"net/loss.value", 1}}});
  advance(3);
  change("net.rate", "0.1");
  advance(3);
  run.reset();
  EXPECT_EQ(settled()->earlier_runs.at(0).label, "net.rate 0.01 → 0.1");
  go_to(timeline().before_change);
  advance(1);
  run.reset();
  EXPECT_EQ(settled()->earlier_runs.at(1).label, "run 2, net.rate 0.01 → 0.1");
}

TEST_P(Rewind, AResetDoesNotNameTheDeviceAgain) {
  open(project_of(validated));
  EXPECT_TRUE(contains(told(Message::Kind::note), "Device"));
  run.reset();
  EXPECT_EQ(told(Message::Kind::note), "");
  open(project_of(validated));
  EXPECT_TRUE(contains(told(Message::Kind::note), "Device"));
}

// Both bounds hold however slow the machine is.
TEST_P(Rewind, WaitsUnderASpeedLimitCountAsTrainingAndPausesDoNot) {
  setenv("XDG_DATA_HOME", (folder / "data").c_str(), 1);  // NOLINT(concurrency-mt-unsafe): the run is idle
  run.send(live::order::SetKeeping{.autosave_seconds = 0.1});
  open(project_of(validated));
  run.set_speed_limit(50);
  advance(15);
  const double trained = settled()->unsaved_training;
  EXPECT_GT(trained, 0.1);
  EXPECT_EQ(settled()->saved_training.size(), 1);

  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  const Clock::time_point start = Clock::now();
  advance(2);
  const double more = settled()->unsaved_training - trained;
  EXPECT_LE(more, std::chrono::duration<double>(Clock::now() - start).count());
}

TEST_P(Rewind, ItStopsEarlyWithTheBestWeightsAlsoAfterGoingBack) {
  const auto with_patience = [](int patience) {
    return project_of(validated + fmt::format("editor:\n  validation: {{every: 10, patience: {}}}\n", patience));
  };
  open(with_patience(3));
  advance(15);
  const std::int64_t id = keep_the_present();
  advance(100'000);
  EXPECT_TRUE(contains(told(Message::Kind::result), "after 3 validations without a gain"));
  const auto end = settled();
  const std::vector<live::ScoreAtStep>& losses = end->validations->at("net/loss.value");
  const live::ScoreAtStep best = std::ranges::min(losses, {}, &live::ScoreAtStep::value);
  EXPECT_EQ(std::ssize(losses), end->steps / 10);
  EXPECT_EQ(end->best->score.step, best.step);
  EXPECT_EQ(end->steps, best.step + 30);
  Simulation headless(*revision->model, {.backend = {.device = GetParam()}});
  headless.run(best.step);
  EXPECT_EQ(values("net/out.weights"), floats(headless, "net/out.weights"));

  go_to(id);
  advance(100'000);
  EXPECT_EQ(settled()->steps, end->steps);
  keep_the_present();
  advance(1);
  EXPECT_TRUE(contains(told(Message::Kind::error), "higher patience"));
  EXPECT_EQ(values("net/out.weights"), floats(headless, "net/out.weights"));
  run.revise(revision_of(with_patience(50)));
  advance(5);
  expect_as_headless(end->steps + 5);
}

TEST_P(Rewind, AWrongPlanOfValidationIsRefused) {
  for (const auto& [plan, cause] : {std::pair("{best: net/loss.f2}", "no score 'net/loss.f2'"),
                                    {"{patients: 2}", "Did you mean 'patience'"},
                                    {"{every: -1}", "every"}}) {
    open(project_of(validated + "editor:\n  validation: " + plan + "\n"));
    advance(2);
    EXPECT_TRUE(contains(told(Message::Kind::error), cause));
    EXPECT_EQ(settled()->steps, 0);
  }
}

TEST_P(Rewind, TrainingIsSavedByItselfAndOfferedAgain) {
  setenv("XDG_DATA_HOME", (folder / "data").c_str(), 1);  // NOLINT(concurrency-mt-unsafe): the run is idle
  const std::filesystem::path saves = folder / "data/ganglion/ganglion/training";
  run.send(live::order::SetKeeping{.autosave_seconds = 0});
  open(project_of(validated));
  advance(1);
  {
    // While the first has not ended, which is all that a kill leaves.
    live::LiveRun other;
    other.open(revision);
    other.wait();
    ASSERT_EQ(other.snapshot()->saved_training.size(), 1);
    EXPECT_EQ(other.snapshot()->saved_training[0].steps, 1);
  }
  replace_file(saves / "mine.yaml", "the user's");
  advance(39);
  for (int steps = 2; steps < 6; ++steps) {
    run.reset();
    advance(steps);
  }
  open(project_of(validated));
  const std::vector<live::SavedTraining> saved = settled()->saved_training;
  ASSERT_EQ(saved.size(), 3);
  EXPECT_EQ((std::vector{saved[0].steps, saved[1].steps, saved[2].steps}), (std::vector<std::int64_t>{5, 4, 40}));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(saves), {}), 7);
  run.send(live::order::ResumeTraining{"../mine"});
  EXPECT_TRUE(contains(told(Message::Kind::error), "no longer kept"));
  run.send(live::order::ResumeTraining{saved[2].name});
  advance(5);
  expect_as_headless(45);
}

TEST_P(Rewind, AnUntitledProjectLeavesTheTrainingOfAnother) {
  setenv("XDG_DATA_HOME", (folder / "data").c_str(), 1);  // NOLINT(concurrency-mt-unsafe): the run is idle
  run.send(live::order::SetKeeping{.autosave_seconds = 0});
  const Project untitled = Project::from_text(project_of(validated).text(), folder / "Untitled.yaml");
  open(untitled);
  advance(1);
  open(untitled);
  for (int steps = 2; steps < 6; ++steps) {
    run.reset();
    advance(steps);
  }
  open(untitled);
  std::vector<std::int64_t> steps;
  for (const live::SavedTraining& saved : settled()->saved_training) steps.push_back(saved.steps);
  EXPECT_EQ(steps, (std::vector<std::int64_t>{5, 4, 1}));
}

INSTANTIATE_TEST_SUITE_P(On, Rewind, testing::Values(DeviceKind::cpu, DeviceKind::cuda),
                         [](const auto& each) { return name_of(each.param); });

}  // namespace
}  // namespace ganglion::test
