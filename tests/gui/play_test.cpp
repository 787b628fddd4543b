// Keys, drawing, the scatter plot and recording.
#include <QImageReader>
#include <QLabel>

#include "gui/observers/observer_dock.hpp"
#include "gui/observers/projection.hpp"
#include "gui/theme.hpp"
#include "tests/gui/user.hpp"

namespace ganglion::test {
namespace {

class Player : public User {
 protected:
  void advance(std::int64_t steps) {
    window.session().run().run(steps);
    window.session().wait();
  }
  std::vector<float> values(const std::string& address) {
    window.session().set_watch(&window, {.blocks = {address}});
    window.session().wait();
    return floats(snapshot().blocks.at(address));
  }
  void open_sample(const std::string& name) {
    ASSERT_TRUE(window.files().open_sample(sample_path(name)));
    window.session().run().set_speed_limit(0);
    window.session().wait();
    QApplication::processEvents();
  }

  // In shares of the drawing's square, which is centred above the line of text.
  void draw(const std::vector<QPointF>& path, Qt::MouseButton button = Qt::LeftButton, bool lets_go = true) {
    QWidget& pad = shown("drawing observer");
    const QRectF room = QRectF(pad.rect()).adjusted(10, 3, -10, -28);
    const auto at = [&](QPointF share) {
      const QPointF point = room.center() + (share - QPointF(0.5, 0.5)) * std::min(room.width(), room.height());
      return pad.mapTo(&window, point.toPoint());
    };
    QTest::mousePress(window.windowHandle(), button, {}, at(path.front()));
    for (const QPointF share : path) QTest::mouseMove(window.windowHandle(), at(share));
    if (lets_go) QTest::mouseRelease(window.windowHandle(), button, {}, at(path.back()));
  }

  std::string csv_of(const std::string& description) {
    const gui::Observer observer = gui::read_observer(yaml::parse(description), *revision().model);
    if (!observer.problem.empty()) return observer.problem;
    window.session().set_watch(&window, observer.watch());
    advance(3);
    return observer.kind->csv({observer, revision().model, window.session().snapshot()});
  }
};

TEST_F(Player, PlaysPongWithTheKeys) {
  constexpr int own_paddle = 4;
  open_sample("pong-play");
  QTest::keyClick(window.windowHandle(), Qt::Key_Up);
  advance(2);
  EXPECT_EQ(values("world.observation")[own_paddle], 0);  // the canvas had the focus
  click(shown("keys observer"));
  QTest::keyPress(window.windowHandle(), Qt::Key_Up);
  advance(3);
  EXPECT_FLOAT_EQ(values("world.observation")[own_paddle], -0.24F);
  QTest::keyRelease(window.windowHandle(), Qt::Key_Up);
  QTest::keyPress(window.windowHandle(), Qt::Key_S);
  press("F10");
  EXPECT_FLOAT_EQ(values("world.observation")[own_paddle], -0.16F);
  EXPECT_FALSE(window.document().is_modified());
}

TEST_F(Player, KeepsTheShortcutsAndReleasesKeysWithTheFocus) {
  open(R"(nodes:
  keys: {type: Keyboard, keys: [T, Space, Enter, 1]}
editor: {observers: {Keys: {kind: keys, blocks: [keys.output]}}}
)");
  window.session().wait();
  click(shown("keys observer"));
  press("Ctrl+T");
  EXPECT_FALSE(gui::theme().is_dark);
  press("Ctrl+T");
  EXPECT_EQ(values("keys.output"), (std::vector<float>{0, 0, 0, 0}));
  for (const Qt::Key key : {Qt::Key_Space, Qt::Key_Enter, Qt::Key_1}) QTest::keyPress(window.windowHandle(), key);
  EXPECT_EQ(values("keys.output"), (std::vector<float>{0, 1, 1, 1}));
  click(QPoint(5, 5));
  EXPECT_EQ(values("keys.output"), (std::vector<float>{0, 0, 0, 0}));
}

TEST_F(Player, DrawsErasesAndClears) {
  open(R"(nodes:
  pad: {type: Drawing, size: 3}
editor: {observers: {Pad: {kind: drawing, blocks: [pad.output], brush: 0.9}}}
)");
  window.session().wait();
  const auto marks = [&] {
    std::string text;
    for (const float value : values("pad.output")) text += value > 0.5 ? '#' : '.';
    return text;
  };
  draw({{0.17, 0.17}, {0.83, 0.17}, {0.83, 0.5}});
  EXPECT_EQ(marks(), "###..#...");
  draw({{0.5, 0.17}}, Qt::RightButton);
  EXPECT_EQ(marks(), "#.#..#...");
  EXPECT_FALSE(window.document().is_modified());
  click(shown("Clear"));
  EXPECT_EQ(marks(), ".........");
}

TEST_F(Player, DrawsTrousersThatTheClassifierKnows) {
  open_sample("fashion-drawing");
  advance(500);
  draw({{0.41, 0.95}, {0.41, 0.07}, {0.59, 0.07}, {0.61, 0.95}});
  draw({{0.5, 0.07}, {0.5, 0.25}});
  advance(1);
  const std::vector<float> guess = values("guess.output");
  EXPECT_EQ(std::ranges::max_element(guess) - guess.begin(), 1);
}

TEST_F(Player, IsToldThatADrawingNeedsAStepWhilePaused) {
  window.resize(1280, 720);
  open_sample("fashion-drawing");
  advance(2);
  const auto needs_a_step = [&] {
    window.session().wait();
    return window.findChild<QWidget*>("needs a step")->isVisible();
  };
  EXPECT_FALSE(needs_a_step());
  draw({{0.4, 0.9}, {0.4, 0.1}});
  EXPECT_TRUE(needs_a_step());
  EXPECT_TRUE(contains(shown<QLabel>("notice").text().toStdString(), "F10"));
  EXPECT_EQ(snapshot().steps, 2);
  press("F10");
  EXPECT_FALSE(needs_a_step());
  click(shown("Clear"));
  EXPECT_TRUE(needs_a_step());
}

TEST_F(Player, ReadsAllOfPongsInstructionsInASmallWindow) {
  window.resize(1280, 720);
  open_sample("pong-play");
  advance(1200);
  const auto& words = shown<QLabel>("instructions");
  EXPECT_TRUE(eventually([&] { return words.heightForWidth(words.width()) <= words.parentWidget()->height(); }));
}

TEST_F(Player, WoundsTheFlowerForOneStep) {
  constexpr int middle = 10 * 20 + 10;
  open_sample("growing-flower");
  advance(2);
  EXPECT_EQ(values("gardener.kept")[middle], 1);
  draw({{0.3, 0.52}, {0.7, 0.52}});
  advance(1);
  EXPECT_EQ(values("gardener.kept")[middle], 0);
  EXPECT_EQ(values("gardener.kept")[0], 1);
  advance(1);
  EXPECT_EQ(values("gardener.kept")[middle], 1);
}

TEST_F(Player, ScattersRowsWithLabelsAndTwoValuesOverTime) {
  open(R"(nodes:
  data: {type: Dataset, values: [[1, 2, 3], [4, 5, 6]], target_values: [1, 0], classes: [cat, =dog], batch: 2, shuffle: false}
  x: {type: Expression, formula: step}
  y: {type: Expression, formula: 10 * x, inputs: x}
)");
  EXPECT_EQ(csv_of("{kind: scatter, blocks: [x.output, y.output], last: 2}"), "step,x,y\n2,1,10\n3,2,20\n");
  const std::string rows = csv_of("{kind: scatter, blocks: [data.features, data.targets], indices: [2, 0]}");
  EXPECT_TRUE(rows.starts_with("row,x,y,label\n0,3,1,") && contains(rows, "'=dog") && contains(rows, "1,6,4,")) << rows;
  EXPECT_TRUE(contains(csv_of("{kind: scatter, blocks: [data.features, x.output]}"), "one label for each of the 2"));
  EXPECT_TRUE(contains(csv_of("{kind: scatter, blocks: [data.features], indices: [0, 3]}"), "no index 3"));
}

TEST(PrincipalComponents, AreTheTwoWidestDirections) {
  // Around (1, 1, 1): 10 along (0.6, 0.8, 0), 2 along z, and 0.5 along the third direction.
  const std::vector<float> rows{7, 9, 1, -5, -7, 1, 1, 1, 3, 1, 1, -1, 1.4F, 0.7F, 1, 0.6F, 1.3F, 1, NAN, 0, 0};
  const std::vector<QPointF> points = gui::principal_components(rows, 3);
  const std::vector<QPointF> expected{{10, 0}, {10, 0}, {0, 2}, {0, 2}, {0, 0}, {0, 0}};
  for (std::size_t row = 0; row < expected.size(); ++row) {
    EXPECT_NEAR(std::abs(points[row].x()), expected[row].x(), 1e-3);
    EXPECT_NEAR(std::abs(points[row].y()), expected[row].y(), 1e-3);
  }
  EXPECT_TRUE(std::isnan(points.back().x()));
}

TEST(Recording, AGifPlaysBackItsFrames) {
  const TemporaryFolder folder;
  std::vector<QImage> frames{QImage(30, 20, QImage::Format_RGB32)};
  frames[0].fill(QColor(27, 29, 35));
  frames.insert(frames.end(), 2, frames[0]);
  frames[2].setPixelColor(3, 4, QColor(90, 162, 255));
  frames[2].setPixelColor(29, 19, Qt::white);
  gui::Recording recording(folder / "a.gif", 30);
  for (const QImage& frame : frames) recording.add(frame);
  EXPECT_FALSE(std::filesystem::exists(folder / "a.gif"));
  recording.finish();
  QImageReader reader((folder / "a.gif").c_str());
  int milliseconds = 0;
  for (const QImage& frame : frames) {
    EXPECT_TRUE(reader.read().convertToFormat(QImage::Format_RGB32) == frame);
    milliseconds += reader.nextImageDelay();
  }
  EXPECT_EQ(milliseconds, 100);
}

TEST_F(Player, RecordsAnObserverFromItsMenu) {
  open(R"(nodes:
  x: {type: Expression, formula: step}
editor: {speed_limit: 200, observers: {X: {kind: plot, blocks: [x.output]}}}
)");
  for (const char* ending : {"Stop recording", "Close"}) {
    const std::filesystem::path file = folder / (std::string(ending) + ".gif");
    click(shown("Settings and export"));
    will_name(file);
    choose_in_menu("Record…");
    window.session().run().run(60);
    EXPECT_TRUE(eventually([&] { return !window.session().run().will_run(); }));
    click(shown(ending));
    EXPECT_GT(QImageReader(file.c_str()).imageCount(), 1) << ending;
  }
}

}  // namespace
}  // namespace ganglion::test
