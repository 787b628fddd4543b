#include "tests/live/live_fixture.hpp"

namespace ganglion::test {
namespace {

class Played : public Live {
 protected:
  void SetUp() override {
    Live::SetUp();
    if (IsSkipped()) return;
    open(Project::from_text(R"(format: 1
nodes:
  keys: {type: Keyboard, keys: [Up, a]}
  knob: {type: Slider, value: 0.5}
  count: {type: Equations, inputs: {x: keys}, state: {n: {shape: [2]}}, code: n += x, outputs: [n]}
)",
                            "played.yaml"));
  }

  void write(const std::string& address, const std::vector<float>& values, bool after_a_step = false) {
    run.send(live::order::WriteBlock{address, Array::of_floats({1, std::ssize(values)}, values), after_a_step});
  }
};

TEST_P(Played, KeysGiveZerosUntilWrittenAndOutlastEditsAndResets) {
  advance(2);
  write("keys.output", {0, 1});
  advance(3);
  EXPECT_EQ(values("count.n"), (std::vector<float>{0, 3}));
  edit([](editing::Draft& draft) { editing::rename_node(draft, "keys", "pad"); });
  advance(1);
  EXPECT_EQ(values("count.n"), (std::vector<float>{0, 4}));
  run.reset();
  advance(2);
  EXPECT_EQ(values("count.n"), (std::vector<float>{0, 2}));
  run.open(revision);
  EXPECT_EQ(values("pad.output"), (std::vector<float>{0, 0}));
}

TEST_P(Played, ATapBetweenTwoStepsIsSeenOnce) {
  write("keys.output", {1, 0});
  write("keys.output", {0, 0}, true);
  for (int step = 0; step < 3; ++step) advance(1);
  EXPECT_EQ(values("count.n"), (std::vector<float>{1, 0}));
}

TEST_P(Played, OnlyAPlayedBlockOfThatShapeIsWritten) {
  write("knob.output", {1});
  write("count.n", {7, 7});
  write("keys.output", {1, 1, 1});
  write("gone.output", {1});
  advance(1);
  EXPECT_EQ(values("knob.output"), std::vector<float>{0.5});
  EXPECT_EQ(values("count.n"), (std::vector<float>{0, 0}));
  EXPECT_EQ(told(Message::Kind::error), "");
}

INSTANTIATE_TEST_SUITE_P(On, Played, testing::Values(DeviceKind::cpu, DeviceKind::cuda),
                         [](const auto& each) { return name_of(each.param); });

TEST(PlayedNodes, NameWhatIsWrong) {
  for (const auto& [node, cause] : {std::pair{"{type: Keyboard, keys: [F5]}", "'F5' is not a letter"},
                                    {"{type: Keyboard, keys: [w, W]}", "has 'W' twice"},
                                    {"{type: Drawing, size: [1, 2, 3]}", "[height, width]"}}) {
    const auto revision = revision_of(Project::from_text(std::string("format: 1\nnodes:\n  it: ") + node, "p.yaml"));
    ASSERT_TRUE(revision->has_errors()) << node;
    EXPECT_TRUE(contains(revision->problems[0].cause, cause)) << revision->problems[0].cause;
  }
}

}  // namespace
}  // namespace ganglion::test
