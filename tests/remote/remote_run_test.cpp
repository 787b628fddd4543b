#include "remote/remote_run.hpp"

#include "editing/node_edits.hpp"
#include "live/live_run.hpp"
#include "nodes/registry.hpp"
#include "remote/handover.hpp"
#include "remote/sockets.hpp"
#include "tests/remote/host.hpp"

namespace ganglion::test {
namespace {

using live::Message;
using remote::RemoteRun;
using RevisionPointer = std::shared_ptr<const editing::Revision>;

constexpr const char* learner = R"(format: 1
seed: 3
nodes:
  data: {type: Dataset, file: data/rows.csv, target_column: kind, batch: 2}
  net:
    type: Network
    optimizer: adam
    nodes:
      hidden: {type: Dense, inputs: [data], units: 5, activation: tanh}
      drop: {type: Dropout, inputs: [hidden]}
      out: {type: Dense, inputs: [drop], units: 2}
      loss: {type: Loss, inputs: [out, data.targets], kind: softmax_cross_entropy}
)";
constexpr const char* rows = "a,b,kind\n0,1,cat\n1,0,dog\n0.5,1,cat\n1,0.25,dog\n0,0.75,cat\n";

std::string all_told(live::Run& run, Message::Kind kind = Message::Kind::error) {
  run.wait();
  std::string text;
  for (const Message& message : run.take_messages()) text += message.kind == kind ? message.text + "\n" : "";
  return text;
}

class Remote : public testing::TestWithParam<DeviceKind> {
 protected:
  Remote() {
    std::filesystem::create_directory(here / "data");
    here.write("data/rows.csv", rows);
    revision = revision_with(standard_nodes());
    for (const Block& block : revision->model->blocks) {
      if (block.is_carried()) everything.blocks.insert(block.address);
    }
    everything.histories["net/loss.value"] = 1;
  }

  void SetUp() override {
    if (GetParam() == DeviceKind::cuda) {
      SKIP_WITHOUT_GPU();
    }
  }

  RevisionPointer revision_with(const Registry& registry, const std::string& text = learner) const {
    return editing::make_revision(Project::from_text(text, here / "learner.yaml"), registry);
  }

  static std::unique_ptr<RemoteRun> connect(const std::string& place = "server:work") {
    return std::make_unique<RemoteRun>(remote::Destination{remote::Place::parse(place), {}, "learner.yaml"});
  }

  void open(live::Run& run) const {
    run.set_device(GetParam());
    run.open(revision);
    run.watch(everything);
  }

  void expect_bits_of_a_local_run(live::Run& run, std::int64_t steps) const {
    live::LiveRun local;
    open(local);
    local.run(steps);
    local.wait();
    EXPECT_EQ(all_told(run), "");
    EXPECT_EQ(run.snapshot()->steps, steps);
    EXPECT_GT(local.snapshot()->blocks.size(), 8);
    EXPECT_TRUE(run.snapshot()->blocks == local.snapshot()->blocks);
  }

  StandInHost host;
  TemporaryFolder here;
  RevisionPointer revision;
  live::Watch everything;
};

TEST_P(Remote, GivesTheBitsOfALocalRunThroughAnEdit) {
  const auto run = connect();
  live::LiveRun local;
  editing::Draft draft(revision->project, standard_nodes());
  editing::set_property(draft, "net/hidden.units", "7");
  for (live::Run* each : std::initializer_list<live::Run*>{run.get(), &local}) {
    open(*each);
    each->run(300);
    each->wait();
    each->revise(editing::make_revision(draft.project(), standard_nodes()));
    each->run(200);
    EXPECT_EQ(all_told(*each), "");
  }
  EXPECT_EQ(run->snapshot()->steps, 500);
  EXPECT_EQ(run->snapshot()->blocks.at("net/hidden.bias").shape, Shape{7});
  EXPECT_TRUE(run->snapshot()->blocks == local.snapshot()->blocks);
  EXPECT_TRUE(std::ranges::equal(run->snapshot()->histories.at("net/loss.value").recent(500),
                                 local.snapshot()->histories.at("net/loss.value").recent(500)));
  EXPECT_EQ(run->snapshot()->device, local.snapshot()->device + " of server");
  EXPECT_FALSE(std::filesystem::exists(host.folder / "home/work"));
}

TEST_P(Remote, GoesOnWhileTheLinkIsCutAndTakesEachOrderOnce) {
  const auto run = connect();
  open(*run);
  run->set_speed_limit(2000);
  run->run(1000);
  ASSERT_TRUE(comes_true([&] { return run->snapshot()->steps > 0; }));
  host.cut_link();
  ASSERT_TRUE(comes_true([&] { return run->state() == RemoteRun::State::reconnecting; }));
  host.mend_link();
  EXPECT_TRUE(contains(all_told(*run, Message::Kind::warning), "The run goes on"));
  // Some of these are on their way when it is cut again.
  for (int step = 0; step < 40; ++step) {
    run->step();
    if (step == 20) host.cut_link();
  }
  run->save_checkpoint(here / "late.safetensors");
  host.mend_link();
  expect_bits_of_a_local_run(*run, 1040);
  EXPECT_EQ(Checkpoint(here / "late.safetensors").record().steps, 1040);
}

TEST_P(Remote, MovesThereAndBackWithItsState) {
  std::unique_ptr<live::Run> run = std::make_unique<live::LiveRun>();
  open(*run);
  const auto move = [&](std::unique_ptr<live::Run> to) {
    run->run(100);
    run->wait();
    remote::Handover handover(*run, std::move(to), true, [&](live::Run& next) { open(next); });
    std::vector<Message> messages;
    using enum remote::Handover::Stage;
    remote::Handover::Stage stage = connecting;
    EXPECT_TRUE(comes_true([&] { return (stage = handover.advance(messages)) == done || stage == failed; }));
    if (stage == done) run = handover.take_run();
    return stage == done;
  };
  EXPECT_TRUE(move(connect()));
  EXPECT_TRUE(move(std::make_unique<live::LiveRun>()));
  host.folder.write("down", "");
  EXPECT_FALSE(move(connect()));
  expect_bits_of_a_local_run(*run, 300);
  EXPECT_EQ(run->snapshot()->histories.at("net/loss.value").steps(), 300);
  EXPECT_GT(run->snapshot()->unsaved_training, 0);
  for (const live::Moment& moment : run->snapshot()->timeline.moments) EXPECT_GE(moment.steps, 200);
}

INSTANTIATE_TEST_SUITE_P(OnEachDevice, Remote, testing::Values(DeviceKind::cpu, DeviceKind::cuda),
                         [](const auto& info) { return info.param == DeviceKind::cpu ? "cpu" : "cuda"; });

class RemoteFiles : public Remote {};
INSTANTIATE_TEST_SUITE_P(OnTheCpu, RemoteFiles, testing::Values(DeviceKind::cpu));

TEST_P(RemoteFiles, DataThatIsOnlyThereIsFoundThereAndGetsAStandIn) {
  std::filesystem::create_directories(host.folder / "home/work");
  std::filesystem::copy(here / "data", host.folder / "home/work/data");
  const auto run = connect();
  std::filesystem::rename(here / "data", here / "away");
  const auto known = std::make_shared<remote::StandIns>();
  const Registry registry = remote::with_stand_ins(standard_nodes(), known);
  const RevisionPointer without_data = revision_with(registry);
  EXPECT_TRUE(without_data->has_errors());
  run->set_device(GetParam());
  run->open(without_data);
  run->watch(everything);
  run->run(50);
  run->wait();

  *known = *run->stand_ins();
  const RevisionPointer shown = revision_with(registry);
  ASSERT_FALSE(shown->has_errors()) << shown->problems[0].cause;
  EXPECT_EQ(shown->model->find_block("net/hidden.weights")->shape, (Shape{5, 2}));
  EXPECT_EQ(*shown->model->find_block("data.targets")->classes, (std::vector<std::string>{"cat", "dog"}));
  live::LiveRun local;
  local.open(shown);
  local.step();
  EXPECT_TRUE(contains(all_told(local), "data: its data is only on the other machine"));

  std::filesystem::rename(here / "away", here / "data");
  expect_bits_of_a_local_run(*run, 50);
}

TEST_P(RemoteFiles, SynapsesWhoseFileIsOnlyThereGetAStandIn) {
  const std::string wired = R"(format: 1
nodes:
  spikes: {type: Expression, formula: step % 2}
  wires: {type: Synapses, units: 2, file: wires.csv, inputs: {pre: spikes}}
)";
  const auto file = here.write("wires.csv", "pre,post,weight\n0,1,0.5\n");
  const RevisionPointer there = revision_with(standard_nodes(), wired);
  ASSERT_FALSE(there->has_errors()) << there->problems[0].cause;
  const auto known = std::make_shared<remote::StandIns>(remote::stand_ins_for(*there->model));
  std::filesystem::remove(file);
  const Registry registry = remote::with_stand_ins(standard_nodes(), known);
  const RevisionPointer shown = revision_with(registry, wired);
  ASSERT_FALSE(shown->has_errors()) << shown->problems[0].cause;
  EXPECT_EQ(shown->model->find_block("wires.output")->shape, (Shape{1, 2}));
}

TEST_P(RemoteFiles, ASentFileWinsAndReplacesNothingThere) {
  std::filesystem::create_directories(host.folder / "home/work/data");
  const auto theirs = host.folder.write("home/work/data/rows.csv", "other\n");
  const auto run = connect();
  revision = revision_with(standard_nodes(),
                           std::string(learner) + "  log: {type: Logger, inputs: [net/loss], file: " + "loss.csv}\n");
  open(*run);
  run->run(3);
  EXPECT_EQ(all_told(*run), "");
  EXPECT_EQ(read_file(theirs), "other\n");
  EXPECT_TRUE(comes_true([&] { return std::ranges::count(read_file(host.folder / "home/work/loss.csv"), '\n') == 4; }));

  here.write("data/rows.csv", "a,b,c,kind\n0,1,2,cat\n1,0,2,dog\n");
  run->revise(revision_with(standard_nodes()));
  EXPECT_EQ(all_told(*run), "");
  EXPECT_EQ(run->snapshot()->blocks.at("net/hidden.weights").shape, (Shape{5, 3}));
}

TEST_P(RemoteFiles, ResultsComeBackAsTheyWouldBeWrittenHere) {
  const auto run = connect();
  live::LiveRun local;
  const auto input = here.write("new $rows.csv", "a,b\n0,1\n1,0\n");
  for (const auto& [each, name] : {std::pair<live::Run*, std::string>{run.get(), "far"}, {&local, "near"}}) {
    open(*each);
    each->run(100);
    each->wait();
    each->send(live::order::Predict{.inputs = {{"data", {input}}}, .file = {here / (name + ".csv")}});
    EXPECT_TRUE(contains(all_told(*each, Message::Kind::result), (here / (name + ".csv")).string()));
  }
  EXPECT_EQ(read_file(here / "far.csv"), read_file(here / "near.csv"));

  const auto notes = here.write("notes.safetensors", "my notes\n");
  run->save_checkpoint(notes);
  EXPECT_TRUE(contains(all_told(*run), "notes.safetensors"));
  EXPECT_EQ(read_file(notes), "my notes\n");
  EXPECT_GT(run->snapshot()->unsaved_training, 0);
}

TEST_P(RemoteFiles, MissingDataIsNamedWithThePathThere) {
  std::filesystem::remove_all(here / "data");
  const auto run = connect();
  run->open(revision_with(standard_nodes()));
  const std::string told = all_told(*run);
  EXPECT_TRUE(contains(told, "On the run's machine: cannot find the file 'data/rows.csv' in any of: " +
                                 (host.folder / "home/work").string()));
}

TEST_P(RemoteFiles, ARunEndsWithItsWindowUnlessItIsLeft) {
  auto run = connect();
  open(*run);
  run->run(20);
  run->wait();
  const std::string name = run->name();
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(host.folder / "runs").permissions(), perms::owner_all);
  run->set_left_running(true);
  run.reset();
  EXPECT_EQ(remote::names_of_runs(), std::vector{name});

  const remote::Destination again{.place = {"server"}, .run = "", .wants_the_project = true};
  run = std::make_unique<RemoteRun>(again);
  run->wait();
  EXPECT_EQ(run->snapshot()->steps, 20);
  EXPECT_EQ(run->take_project()->text, learner);
  auto second = std::make_unique<RemoteRun>(again);
  ASSERT_TRUE(comes_true([&] { return run->state() == RemoteRun::State::lost; }));
  EXPECT_TRUE(contains(all_told(*run), "another window has attached"));
  second->wait();
  second.reset();
  EXPECT_TRUE(comes_true([] { return remote::names_of_runs().empty(); }));
}

TEST_P(RemoteFiles, WhatGoesWrongOnTheWayIsNamed) {
  const auto failure = [&](const std::string& ssh) {
    host.use_ssh(ssh);
    return all_told(*connect());
  };
  EXPECT_EQ(failure("echo 'Welcome to the cluster'; exec sh -c \"$2\""), "");
  EXPECT_TRUE(contains(failure("echo 'Permission denied (publickey).' >&2; exit 255"),
                       "Cannot use server: Permission denied (publickey)."));
  EXPECT_TRUE(contains(failure("exec sh -c no-such-ganglion"), "'ganglion' was not found there"));
  EXPECT_TRUE(contains(failure("echo 'ganglion link: 0.1.0, format 0'; cat >/dev/null"),
                       "the other side is Ganglion '0.1.0, format 0'"));
  EXPECT_TRUE(contains(failure("sh -c \"$2\" | { head -n 1; echo 'stray words'; }"), "a message is malformed"));
  StandInHost::set("GANGLION_SSH", "/no/such/ssh");
  EXPECT_TRUE(contains(all_told(*connect()), "cannot start '/no/such/ssh'"));
}

TEST_P(RemoteFiles, HostsAndPathsStayText) {
  for (const char* text : {"-oProxyCommand=x", "a b", "a;b", "$(a)", "me@-x", "", ":folder", "ssh://server"})
    EXPECT_TRUE(contains(refusal([&] { remote::Place::parse(text); }), "is not a host")) << text;
  EXPECT_EQ(remote::Place::parse("me@[::1]:a:b").host, "me@::1");
  EXPECT_EQ(remote::Place::parse("me@[::1]:a:b").folder, "a:b");

  const std::string odd = "it's $(touch made) `touch made`; touch made";
  std::filesystem::create_directory(host.folder / "home" / odd);
  std::filesystem::create_symlink(ganglion_program(), host.folder / "home" / odd / "ganglion");
  std::filesystem::rename(here / "data", host.folder / "home" / odd / "data");
  StandInHost::set("GANGLION_REMOTE_PROGRAM", "~/" + odd + "/ganglion");
  const auto run = connect("me@server:" + odd);
  run->open(revision_with(standard_nodes()));
  run->step();
  EXPECT_EQ(all_told(*run), "");
  EXPECT_EQ(run->snapshot()->steps, 1);
  EXPECT_TRUE(read_file(host.folder / "arguments").starts_with("me@server\n"));
  EXPECT_FALSE(std::filesystem::exists(host.folder / "home/made"));
}

}  // namespace
}  // namespace ganglion::test
