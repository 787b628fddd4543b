#include <QCheckBox>
#include <QScrollBar>

#include "engine/runtime/checkpoints/checkpoint.hpp"
#include "tests/gui/user.hpp"

namespace ganglion::test {
namespace {

class Sweeper : public User {
 protected:
  Sweeper() {
    open(R"(seed: 1
steps: 300
nodes:
  data: {type: Dataset, values: [[1], [2]], target_values: [[2], [4]], batch: 2}
  net:
    type: Network
    nodes:
      out: {type: Dense, units: 1, inputs: data}
      loss: {type: Loss, inputs: [out, data.targets]}
)");
    window.session().wait();
    press("F8");
  }
  void TearDown() override {
    const QString pictures = qEnvironmentVariable("GANGLION_TEST_PICTURES");
    if (!pictures.isEmpty())
      window.sweep().grab().save(pictures + "/" + testing::UnitTest::GetInstance()->current_test_info()->name() +
                                 ".png");
  }

  void enter(const QString& field, const QString& text) {
    shown<QLineEdit>("sweep " + field).selectAll();
    QTest::keyClicks(&shown<QLineEdit>("sweep " + field), text);
    if (QWidget* completions = QApplication::activePopupWidget()) completions->close();
  }
  void push(const QString& button) { QTest::mouseClick(&shown(button), Qt::LeftButton); }
  const gui::SweepProcess& sweep() { return window.sweep().process(); }
  bool ends() {
    return eventually([&] { return !sweep().is_running(); });
  }
  std::string state() { return window.sweep().findChild<QLabel*>("sweep state")->text().toStdString(); }
};

TEST_F(Sweeper, RanksTheProjectAsItStandsAndOpensAMember) {
  window.document().edit("Unsaved",
                         [](editing::Draft& draft) { draft.written("").set("steps", yaml::Value::scalar("200")); });
  enter("values 1", "0.0001, 0.1, 1e9");
  enter("Seeds", "2");
  push("start the sweep");
  ASSERT_TRUE(ends());
  EXPECT_EQ(sweep().standings().step, 200);
  EXPECT_EQ(state(), "2 of 6 members failed");
  auto& ranking = shown<QTreeWidget>("ranking");
  ASSERT_EQ(ranking.topLevelItemCount(), 3);
  EXPECT_EQ(ranking.topLevelItem(0)->text(1), "0.1");
  EXPECT_EQ(ranking.topLevelItem(2)->text(1), "1e9");

  ranking.setCurrentItem(ranking.topLevelItem(1)->child(1));
  const int member = sweep().standings().rows[1].members[1].number;
  will_answer("Discard");
  push("open the member");
  EXPECT_TRUE(contains(text(), "rate: 0.0001")) << text();
  EXPECT_EQ(revision().graph().seed, member);
  EXPECT_FALSE(window.document().has_file());
  window.session().set_watch(&window, {.blocks = {"net/out.weights"}});
  window.session().wait();
  Simulation alone(*revision().model, {.backend = {.device = DeviceKind::cpu}});
  alone.run(200);
  EXPECT_EQ(floats(snapshot().blocks.at("net/out.weights")), floats(alone.read("net/out.weights")));
}

TEST_F(Sweeper, SeesTheWholeRankingAndThenTheMember) {
  window.sweep().close();
  open(R"(steps: 20
nodes:
  data: {type: Dataset, random_rows: 200, shape: [4], random_classes: 3, batch: 20, held_out: 0.2, validation: 0.2}
  net:
    type: Network
    nodes:
      out: {type: Dense, units: 3, inputs: data}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
)");
  window.sweep().action()->trigger();
  enter("values 1", "0.001, 0.1");
  enter("Seeds", "2");
  for (QCheckBox* tests_the_winner : window.sweep().findChildren<QCheckBox*>()) tests_the_winner->setChecked(true);
  push("start the sweep");
  ASSERT_TRUE(ends());
  auto& ranking = shown<QTreeWidget>("ranking");
  ranking.expandAll();
  window.sweep().grab();
  EXPECT_LE(window.sweep().width(), 1280);
  EXPECT_TRUE(sweep().standings().columns.contains("test net/loss.accuracy"));
  EXPECT_EQ(ranking.horizontalScrollBar()->maximum(), 0);

  push("open the member");
  EXPECT_FALSE(window.sweep().isVisible());
  EXPECT_TRUE(contains(shown<QLabel>("notice").text().toStdString(), "F8"));
  window.session().run().evaluate();
  window.session().wait();
  EXPECT_EQ(shown<QLabel>("basis").text().toStdString(), "On 40 test rows with the loaded weights.");
  EXPECT_FALSE(contains(window.findChild<QLabel*>("notice")->text().toStdString(), "net/loss.value"));
}

TEST_F(Sweeper, StopsWithItsWindowAndGoesOnFromThere) {
  enter("Steps", "2000000000");
  const auto saved_steps = [&] { return Checkpoint(sweep().folder() / "members/1.safetensors").record().steps; };
  std::int64_t reached = 0;
  for (const bool closes : {false, true}) {
    push("start the sweep");
    ASSERT_TRUE(eventually([&] { return !sweep().is_running() || sweep().standings().step > 0; }));
    EXPECT_GT(sweep().standings().step, reached) << state();
    closes ? void(window.sweep().close()) : push("start the sweep");
    ASSERT_TRUE(ends());
    EXPECT_TRUE(contains(state(), "Stopped at step")) << state();
    EXPECT_EQ(reached = saved_steps(), sweep().standings().step);
  }
}

TEST_F(Sweeper, EndsWithTheEditorAndSavesFirst) {
  std::optional<gui::SweepProcess> process(std::in_place, [] {});
  process->start(revision().project, window.document().registry(), folder / "$(a) b",
                 {"--repeats=1", "--steps=2000000000", "--device=cpu"});
  ASSERT_TRUE(eventually([&] { return !process->is_running() || process->standings().step > 0; }));
  process.reset();
  EXPECT_TRUE(std::filesystem::exists(folder / "$(a) b/best.safetensors"));
}

TEST_F(Sweeper, IsToldWhatIsWrongAndLeavesNoFolder) {
  enter("address 1", "net.rat");
  push("start the sweep");
  ASSERT_TRUE(ends());
  EXPECT_TRUE(contains(state(), "'rate'")) << state();
  EXPECT_FALSE(std::filesystem::exists(sweep().folder()));
}

}  // namespace
}  // namespace ganglion::test
