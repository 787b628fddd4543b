#include <random>

#include "live/live_run.hpp"
#include "nodes/registry.hpp"
#include "remote/link.hpp"
#include "remote/protocol.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

live::Snapshot snapshot_of(const std::string& body, const live::Watch& watch, std::int64_t steps) {
  live::LiveRun run;
  run.set_device(DeviceKind::cpu);
  run.open(editing::make_revision(project_of(body), standard_nodes()));
  run.watch(watch);
  run.run(steps);
  run.wait();
  return *run.snapshot();
}

remote::Update update_of(const live::Snapshot& snapshot, const live::Watch& watch) {
  remote::Update update{};
  std::tie(update.snapshot, update.drafts) = remote::split_off_drafts(snapshot, watch, 10'000);
  return update;
}

constexpr const char* wide_layer = R"(nodes:
  data: {type: Dataset, random_rows: 8, shape: [100], batch: 2}
  layer: {type: Dense, inputs: [data], units: 300, activation: relu}
)";

TEST(Drafts, HoldTheShownValuesWithinALevelAndOnlyWhileItRuns) {
  const live::Watch watch{.blocks = {"layer.weights", "layer.output"},
                          .histories = {{"layer.output", 64}},
                          .pictured = {{"layer.weights", {100, 6500}}}};
  live::Snapshot exact = snapshot_of(wide_layer, watch, 600);
  std::vector<std::size_t> sizes;
  for (const bool is_running : {false, true}) {
    exact.is_running = is_running;
    const std::string frame = remote::Encoder().encode(update_of(exact, watch));
    auto update = std::get<remote::Update>(remote::Decoder().decode(frame));
    remote::add_drafts(update.drafts, *update.snapshot);
    const live::Snapshot& shown = *update.snapshot;
    EXPECT_EQ(shown.is_draft, is_running);
    EXPECT_EQ(shown.blocks == exact.blocks, !is_running);
    EXPECT_TRUE(shown.blocks.at("layer.output") == exact.blocks.at("layer.output"));
    const auto expect_within_a_level = [](std::span<const float> got, std::span<const float> wanted) {
      const auto [least, most] = std::ranges::minmax(wanted);
      ASSERT_EQ(got.size(), wanted.size());
      for (std::size_t index = 0; index < got.size(); ++index)
        ASSERT_NEAR(got[index], wanted[index], wanted[index] == 0 ? 0 : (most - least) / 125) << index;
    };
    expect_within_a_level(shown.blocks.at("layer.weights").values<float>().subspan(100, 6400),
                          exact.blocks.at("layer.weights").values<float>().subspan(100, 6400));
    expect_within_a_level(shown.histories.at("layer.output").recent(512),
                          exact.histories.at("layer.output").recent(512));
    sizes.push_back(frame.size());
  }
  // A byte for each value that is shown, in place of four for each of all.
  EXPECT_NEAR(sizes[0] - sizes[1], 4 * (30'000 + 512 * 64) - (6400 + 512 * 64), 100);
}

TEST(Drafts, OfALargePictureTakeEveryFewValues) {
  const live::Watch watch{.blocks = {"layer.weights"}, .pictured = {{"layer.weights", {0, 29'999}}}};
  live::Snapshot exact = snapshot_of(wide_layer, watch, 1);
  exact.is_running = true;
  remote::Update update = update_of(exact, watch);
  const remote::DraftValues& draft = update.drafts.blocks.at("layer.weights").values;
  EXPECT_EQ(draft.levels.size(), 10'000);
  remote::add_drafts(update.drafts, *update.snapshot);
  const std::vector<float> shown = floats(update.snapshot->blocks.at("layer.weights"));
  const std::vector<float> wanted = floats(exact.blocks.at("layer.weights"));
  for (int index = 0; index < 29'999; ++index) ASSERT_NEAR(shown[index], wanted[index / 3 * 3], 0.51 * draft.step);
}

TEST(Drafts, AreNotTakenOfABlockThatAnotherObserverNeedsWhole) {
  const live::Watch image{.blocks = {"a"}, .pictured = {{"a", {0, 10}}}};
  const live::Watch matrix{.blocks = {"a"}};
  for (auto [first, second] : {std::pair(image, matrix), std::pair(matrix, image)}) {
    first.include(second);
    EXPECT_TRUE(first.pictured.empty());
  }
  live::Watch both;
  both.include(image);
  both.include({.blocks = {"a"}, .pictured = {{"a", {20, 30}}}});
  EXPECT_EQ(both.pictured.at("a"), (live::ValueSpan{0, 30}));
}

TEST(Frames, CostLittleWhereNothingHasChangedAndKeepSharedPointers) {
  const live::Watch watch{.blocks = {"layer.weights"}};
  const live::Snapshot snapshot = snapshot_of(wide_layer, watch, 1);
  remote::Encoder encoder;
  remote::Decoder decoder;
  remote::FrameWriter writer;
  remote::FrameReader reader;
  std::vector<std::shared_ptr<const live::Outline>> outlines;
  for (int frame = 0; frame < 3; ++frame) {
    const std::string bytes = writer.pack(encoder.encode(update_of(snapshot, watch)));
    EXPECT_EQ(bytes.size() < 2000, frame > 0) << bytes.size();
    reader.add(bytes.substr(0, bytes.size() - 1));
    EXPECT_FALSE(reader.next());
    reader.add(bytes.substr(bytes.size() - 1));
    const auto update = std::get<remote::Update>(decoder.decode(*reader.next()));
    EXPECT_TRUE(update.snapshot->blocks == snapshot.blocks);
    outlines.push_back(update.snapshot->outline);
  }
  EXPECT_EQ(outlines[0]->tasks.size(), snapshot.outline->tasks.size());
  EXPECT_EQ(outlines[0], outlines[2]);
}

TEST(Messages, ThatAreDamagedAreReadOrRefused) {
  const live::Watch watch{
      .blocks = {"layer.bias"}, .histories = {{"layer.output", 2}}, .spikes = {{"layer.output", 2}}};
  const std::string good = remote::Encoder().encode(update_of(
      snapshot_of("nodes:\n  data: {type: Dataset, values: [[1]]}\n  layer: {type: Dense, inputs: [data], units: 2}\n",
                  watch, 3),
      watch));
  const FuzzTarget read = fuzz_targets().at("message");
  EXPECT_EQ(refusal([&] { read(good); }), "nothing was refused");
  std::mt19937 chance(1);  // NOLINT(cert-msc51-cpp)
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string damaged = good;
    for (int change = 0; change <= round % 3; ++change)
      damaged[chance() % damaged.size()] = static_cast<char>(chance());
    refused += refusal([&] { read(damaged); }) != "nothing was refused" ? 1 : 0;
  }
  EXPECT_GT(refused, 200);
  EXPECT_TRUE(contains(refusal([&] { read(std::string(1'000'000, '\x91')); }), "malformed"));
}

}  // namespace
}  // namespace ganglion::test
