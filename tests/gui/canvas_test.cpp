#include <QClipboard>
#include <QGuiApplication>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

#include "tests/gui/user.hpp"

namespace ganglion::test {
namespace {

const std::string chain = R"(nodes:
  wide: {type: Constant, shape: [1, 3], value: 1}  # stays
  narrow: {type: Constant, shape: [1, 2], value: 2}
  knob: {type: Slider, value: 0, low: 0, high: 10}
  sum: {type: Join, operation: add, inputs: [wide]}
  last: {type: Activation, inputs: sum}
)";

TEST_F(User, BuildsXorFromNothingTrainsItAndRunsItHeadless) {
  click(shown("new project"));
  double_click({250, 200});
  pick("datas");
  fill("values", "[[0, 0], [0, 1], [1, 0], [1, 1]]");
  fill("target_values", "[0, 1, 1, 0]");
  fill("batch", "4");
  double_click({650, 200});
  pick("network");
  choose("optimizer", "adam");
  fill("rate", "0");

  double_click(title_of("network"));
  ASSERT_EQ(window.focus().level(), "network");
  drag({900, 600}, {700, 400}, Qt::MiddleButton);
  drag(output_of("network", "more…"), output_of("network", "more…") + QPoint(90, 0));
  pick("dataset.features");
  pick("dense");
  fill("units", "8");
  choose("activation", "tanh");
  drag(output_of("network/dense"), output_of("network/dense") + QPoint(90, 200));
  pick("dense");
  fill("units", "1");
  drag(output_of("network/dense_2"), output_of("network/dense_2") + QPoint(90, 100));
  pick("loss");
  choose("kind", "sigmoid");
  drag(output_of("network", "more…"), input_of("network/loss", "target"));
  pick("targets");
  ASSERT_TRUE(revision().problems.empty()) << revision().problems[0].cause << "\n" << text();

  click(shown("observe value"));
  choose_in_menu("Time plot");
  const auto loss = [&] {
    return snapshot().histories.contains("network/loss.value")
               ? snapshot().histories.at("network/loss.value").recent(1)[0]
               : NAN;
  };
  press("F5");
  ASSERT_TRUE(eventually([&] { return snapshot().steps > 2000; }));
  EXPECT_GT(loss(), 0.5);
  click(QPoint(20, 20));
  fill("rate", "0.05");
  EXPECT_TRUE(eventually([&] { return loss() < 0.01; }));
  EXPECT_TRUE(snapshot().is_running);
  EXPECT_EQ(snapshot().histories.at("network/loss.value").first_step(), 1);
  press("F5");
  EXPECT_TRUE(eventually([&] { return !snapshot().is_running; }));

  will_name(folder / "xor.yaml");
  press("Ctrl+S");
  EXPECT_FALSE(window.document().is_modified());
  QProcess runner;
  runner.start(QCoreApplication::applicationDirPath() + "/ganglion",
               {"run", (folder / "xor.yaml").c_str(), "--json", "--print", "network/loss.prediction", "--print",
                "dataset.targets"});
  ASSERT_TRUE(runner.waitForFinished(120'000));
  ASSERT_EQ(runner.exitCode(), 0) << runner.readAllStandardError().toStdString();
  const QJsonValue blocks = QJsonDocument::fromJson(runner.readAllStandardOutput())["blocks"];
  for (int row = 0; row < 4; ++row)
    EXPECT_NEAR(blocks["network/loss.prediction"]["values"][row].toDouble(9),
                blocks["dataset.targets"]["values"][row].toDouble(-9), 0.05);
}

TEST_F(User, MovesANodeWithoutTouchingTheRestOfTheText) {
  open(chain);
  const std::string before = text();
  const QPoint start = title_of("sum");
  const QPoint other = title_of("last");
  drag(start, start + QPoint(0, 120));
  EXPECT_EQ(title_of("sum"), start + QPoint(0, 120));
  EXPECT_EQ(title_of("last"), other);
  EXPECT_TRUE(text().starts_with(before + "editor:\n"));
  press("Ctrl+Z");
  EXPECT_EQ(text(), before);
}

TEST_F(User, IsToldWhyAWireCannotWorkAndIsLedToIt) {
  open(chain);
  drag(output_of("narrow"), input_of("sum", "more…"));
  EXPECT_TRUE(contains(shown<QLabel>("notice").text().toStdString(), "[1, 2]"));
  auto& problems = shown<QListWidget>("problems");
  ASSERT_EQ(problems.count(), 1);
  QTest::mouseClick(problems.viewport(), Qt::LeftButton, {}, problems.visualItemRect(problems.item(0)).center());
  EXPECT_EQ(window.focus().subject(), "sum");
  press("F5");
  EXPECT_TRUE(contains(shown<QLabel>("notice").text().toStdString(), "cannot run"));
  drag(input_of("sum", "input 2"), {30, 30});
  EXPECT_EQ(problems.count(), 0);
  EXPECT_EQ(source_of("sum", 1), "");
}

TEST_F(User, ClosesACycleAndGetsADelay) {
  open(chain);
  drag(output_of("last"), title_of("sum"));
  EXPECT_EQ(source_of("sum", 1), "delay.output");
  EXPECT_EQ(source_of("delay", 0), "last.output");
  EXPECT_FALSE(revision().has_errors());
}

TEST_F(User, SelectsWithABoxGroupsEntersRenamesAndUngroups) {
  open(chain);
  drag(title_of("sum") - QPoint(70, 40), title_of("last"));
  press("Ctrl+G");
  pick("group");
  EXPECT_EQ(source_of("group/sum", 0), "wide.output");
  press("Return");
  click(title_of("group/sum"));
  press("F2");
  type("total");
  press("Return");
  EXPECT_EQ(source_of("group/last", 0), "group/total.output");
  click(shown("crumb 0"));
  click(title_of("group"));
  press("Ctrl+Shift+G");
  EXPECT_EQ(source_of("last", 0), "total.output");
  EXPECT_TRUE(contains(text(), "# stays"));
}

TEST_F(User, RepeatsANodeInAStackAndEditsAllCopiesAtOnce) {
  open(chain);
  click(title_of("last"));
  press("Ctrl+G");
  pick("stack");
  fill("count", "3");
  double_click(title_of("stack"));
  EXPECT_EQ(window.focus().level(), "stack/1");
  EXPECT_EQ(window.focus().subject(), "stack");
  click(title_of("stack/1/last"));
  choose("activation", "sigmoid");
  EXPECT_EQ(revision().find_node("stack/3/last")->properties.integer("activation"), 1);
  EXPECT_EQ(source_of("stack/3/last", 0), "stack/2/last.output");
  window.focus().leave();
  EXPECT_EQ(window.focus().subject(), "stack");
}

TEST_F(User, CopiesPastesAndDeletes) {
  open(chain);
  click(title_of("sum"));
  click(title_of("last"), Qt::ShiftModifier);
  press("Ctrl+C");
  EXPECT_TRUE(contains(QGuiApplication::clipboard()->text().toStdString(), "last: {type: Activation, inputs: sum}"));
  press("Ctrl+V");
  EXPECT_EQ(source_of("last_2", 0), "sum_2.output");
  press("Del");
  EXPECT_EQ(revision().find_node("sum_2"), nullptr);
  click((output_of("sum") + input_of("last")) / 2);
  press("Del");
  EXPECT_EQ(source_of("last", 0), "");
}

TEST_F(User, DragsASliderOnItsNodeAsOneEdit) {
  open(chain);
  const QRect track =
      window.canvas().mapFromScene(window.canvas().diagram().card_of("knob")->slider_track()).boundingRect();
  drag({track.left(), track.center().y()}, {track.right() + 20, track.center().y()});
  EXPECT_TRUE(contains(text(), "value: 10, low"));
  EXPECT_EQ(window.document().history().count(), 1);
}

TEST_F(User, ZoomsInGetsAMinimapAndFitsAgain) {
  open(chain);
  const QPoint fitted = title_of("last");
  EXPECT_THROW(shown("minimap"), std::runtime_error);
  for (int turn = 0; turn < 5; ++turn) press("Ctrl+=");
  const QPoint zoomed = title_of("last");
  click(shown("minimap"));
  EXPECT_GT(title_of("last").x(), zoomed.x());
  click(QPoint(5, 5));
  press("F");
  EXPECT_EQ(title_of("last"), fitted);
}

}  // namespace
}  // namespace ganglion::test
