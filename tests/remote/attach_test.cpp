// A window on a `ganglion run`.
#include <fmt/format.h>

#include "engine/runtime/checkpoints/checkpoint.hpp"
#include "formats/arrays/safetensors.hpp"
#include "nodes/registry.hpp"
#include "remote/remote_run.hpp"
#include "remote/sockets.hpp"
#include "tests/remote/host.hpp"

namespace ganglion::test {
namespace {

class Attached : public testing::TestWithParam<DeviceKind> {};

TEST_P(Attached, IsWatchedAndSavedWithoutAChangeToItsResults) {
  if (GetParam() == DeviceKind::cuda) {
    SKIP_WITHOUT_GPU();
  }
  const StandInHost host;
  const auto project = host.folder.write("long.yaml", R"(format: 1
nodes:
  data: {type: Dataset, random_rows: 64, shape: [3], random_targets: [1], batch: 4}
  net:
    type: Network
    nodes:
      hidden: {type: Dense, inputs: [data], units: 6, activation: tanh}
      out: {type: Dense, inputs: [hidden], units: 1}
      loss: {type: Loss, inputs: [out, data.targets]}
)");
  const auto start = [&](const std::string& more) {
    const std::string command =
        fmt::format("cd '{}' && exec '{}' run long.yaml --device {} {} 2>/dev/null", project.parent_path().string(),
                    ganglion_program().string(), GetParam() == DeviceKind::cpu ? "cpu" : "cuda", more);
    return std::unique_ptr<std::FILE, int (*)(std::FILE*)>(popen(command.c_str(), "r"), pclose);  // NOLINT
  };
  auto process = start("--steps 1e12");
  ASSERT_TRUE(comes_true([] { return !remote::names_of_runs().empty(); }));
  const std::string name = remote::names_of_runs()[0];
  const std::shared_ptr<void> stop(nullptr, [&](void*) { kill(std::stoi(name.substr(name.find('-') + 1)), SIGINT); });

  auto run = std::make_unique<remote::RemoteRun>(remote::Destination{.run = "", .wants_the_project = true});
  run->watch({.blocks = {"net/hidden.output", "net/out.weights_delta"}, .histories = {{"net/loss.value", 1}}});
  run->pause();
  run->run(9);
  run->wait();
  EXPECT_TRUE(run->is_from_command_line());
  EXPECT_EQ(run->take_project()->text, read_file(project));
  const auto paused = run->snapshot();
  EXPECT_EQ(paused->histories.at("net/loss.value").last_step(), paused->steps);
  EXPECT_NE(floats(paused->blocks.at("net/hidden.output"))[0], 0);
  EXPECT_NE(floats(paused->blocks.at("net/out.weights_delta"))[0], 0);

  run->take_messages();
  run->reset();
  Project edited = Project::open(project);
  edited.set("net.rate", "0.5");
  run->revise(editing::make_revision(Project::from_text(edited.text(), project), standard_nodes()));
  run->save_checkpoint(host.folder / "rescued.safetensors");
  run->wait();
  EXPECT_EQ(std::ranges::count(run->take_messages(), live::Message::Kind::error, &live::Message::kind), 2);
  start(fmt::format("--steps {} --save plain.safetensors", paused->steps)).reset();
  EXPECT_TRUE(read_safetensors(host.folder / "rescued.safetensors").tensors ==
              read_safetensors(host.folder / "plain.safetensors").tensors);

  // It goes on once the window has gone.
  run = nullptr;
  run = std::make_unique<remote::RemoteRun>(remote::Destination{.run = name});
  EXPECT_TRUE(comes_true([&] { return run->snapshot()->steps > paused->steps + 100; }));
}

INSTANTIATE_TEST_SUITE_P(OnEachDevice, Attached, testing::Values(DeviceKind::cpu, DeviceKind::cuda),
                         [](const auto& info) { return info.param == DeviceKind::cpu ? "cpu" : "cuda"; });

TEST(Attaching, NamesTheRunsAndNeedsAPrivateFolder) {
  const StandInHost host;
  const auto failure = [](const std::string& name) {
    remote::RemoteRun run({.run = name});
    run.wait();
    return run.take_messages().at(0).text;
  };
  EXPECT_TRUE(contains(failure(""), "no run of yours is going on there"));
  const remote::RunSocket first = remote::listen_for_editors("a.yaml");
  const remote::RunSocket second = remote::listen_for_editors("b c.yaml");
  EXPECT_TRUE(contains(failure(""), "several runs"));
  EXPECT_TRUE(contains(failure("../other"), second.name));
  std::filesystem::permissions(host.folder / "runs", std::filesystem::perms::all);
  EXPECT_TRUE(contains(failure(first.name), "is not a folder that only you can open"));
}

}  // namespace
}  // namespace ganglion::test
