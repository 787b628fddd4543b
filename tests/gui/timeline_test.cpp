#include <QApplication>
#include <QLabel>

#include "gui/observers/plot_curves.hpp"
#include "gui/observers/zoomable_chart.hpp"
#include "tests/gui/user.hpp"

namespace ganglion::test {
namespace {

const std::string experiment = R"(seed: 2
nodes:
  data: {type: Dataset, random_rows: 200, shape: [8], random_classes: 3, batch: 20, validation: 0.2}
  net:
    type: Network
    optimizer: sgd
    rate: 0.1  # mine
    nodes:
      hidden: {type: Dense, units: 32, activation: relu, inputs: data}
      out: {type: Dense, units: 3, inputs: hidden}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
editor:
  validation: {every: 50}
  observers:
    Loss: {kind: plot, blocks: [net/loss.value], smoothing: 0.8}
    Weights: {kind: image, blocks: [net/out.weights]}
)";

class Experimenter : public User {
 protected:
  Experimenter() { window.resize(1280, 720); }

  void train(std::int64_t steps) {
    window.session().run().run(steps);
    settle();
  }
  void settle() {
    window.session().wait();
    QApplication::processEvents();
  }
  void type_rate(const QString& rate) {
    click(title_of("net"));
    fill("rate", rate);
    settle();
  }
  void drag_on(QWidget& widget, QPoint from, QPoint to) {
    const auto on_canvas = [&](QPoint point) {
      return window.canvas().viewport()->mapFromGlobal(widget.mapToGlobal(point));
    };
    drag(on_canvas(from), on_canvas(to));
    settle();
  }
  Array weights() { return snapshot().blocks.at("net/out.weights"); }
};

TEST_F(Experimenter, DragsBackToBeforeAMistypedRate) {
  open(experiment);
  train(600);
  const Array trained = weights();
  type_rate("2");
  train(300);
  const Array ruined = weights();
  auto& slider = shown<QAbstractSlider>("timeline");
  const QPoint end(slider.width() - 4, 10);
  drag_on(slider, end, {2, 10});
  EXPECT_EQ(snapshot().steps, 0);
  drag_on(slider, {2, 10}, end);
  EXPECT_TRUE(weights() == ruined);
  EXPECT_TRUE(contains(text(), "rate: 2"));
  for (int presses = 0; presses < 64 && snapshot().steps > 600; ++presses) {
    press("Left");
    settle();
  }
  EXPECT_TRUE(weights() == trained);
  EXPECT_EQ(text(), "format: 1\n" + experiment);
  EXPECT_EQ(shown<QLabel>("moment").text().toStdString(), "Step 600, before the edit (net.rate 2)");
}

TEST_F(Experimenter, GoesBackChangeByChange) {
  open(experiment);
  train(60);
  const Array trained = weights();
  type_rate("2");
  train(30);
  fill("momentum", "0.5");
  settle();
  for (const int steps : {90, 60}) {
    press("Ctrl+Alt+Z");
    settle();
    EXPECT_EQ(snapshot().steps, steps);
  }
  EXPECT_TRUE(weights() == trained);
}

TEST_F(Experimenter, IsOfferedTheLastGoodStateAndKeepsNewObservers) {
  open(experiment);
  train(600);
  const Array trained = weights();
  type_rate("1e30");
  window.document().edit("Pin", [](editing::Draft& draft) { editing::set_listed(draft, "pinned", "net.rate", true); });
  train(100);
  click(shown("answer 0"));
  settle();
  EXPECT_FALSE(window.findChild<QWidget*>("offer")->isVisible());
  press("Ctrl+Alt+Z");
  settle();
  EXPECT_TRUE(weights() == trained);
  EXPECT_TRUE(contains(text(), "rate: 0.1  # mine"));
  EXPECT_TRUE(contains(text(), "pinned: [net.rate]"));
}

TEST_F(Experimenter, ComparesRunsOnAPlotThatZooms) {
  open(experiment);
  for (const char* rate : {"0.02", "0.3"}) {
    train(800);
    type_rate(rate);
    press("Shift+F5");
    settle();
    EXPECT_TRUE(shown("chart").isVisible());
  }
  train(500);
  const gui::Sight sight{gui::read_observer(window.document().section().observers[0].value, *revision().model),
                         revision().model, window.session().snapshot()};
  const std::string table = sight.observer.kind->csv(sight);
  for (const char* row : {"\nnet/loss.value,500,500,", "\nvalidation,450,450,", "\nnet.rate 0.02,800,800,"})
    EXPECT_TRUE(contains(table, row));

  auto& chart = dynamic_cast<gui::ZoomableChart&>(shown("chart"));
  const QPoint middle = chart.rect().center();
  chart.grab();
  QWheelEvent wheel(middle, chart.mapToGlobal(middle), {}, {0, 360}, Qt::NoButton, {}, Qt::NoScrollPhase, false);
  QApplication::sendEvent(&chart, &wheel);
  ASSERT_TRUE(chart.zoom().x.has_value());
  const gui::Axis zoomed = *chart.zoom().x;
  EXPECT_NEAR(zoomed.high - zoomed.low, 800 * 0.8 * 0.8 * 0.8, 1e-6);
  chart.grab();
  drag_on(chart, middle, middle - QPoint(40, 0));
  EXPECT_GT(chart.zoom().x->low, zoomed.low + 10);
  QTest::mouseDClick(&chart, Qt::LeftButton);
  EXPECT_FALSE(chart.zoom().x.has_value());
  window.findChild<QAction*>("Drop the earlier curves")->trigger();
  settle();
  EXPECT_TRUE(snapshot().earlier_runs.empty());
}

TEST_F(Experimenter, IsOfferedTheSavedTrainingWithItsUnsavedEdits) {
  window.session().run().send(live::order::SetKeeping{.autosave_seconds = 0});
  open(experiment);
  type_rate("0.2");
  train(120);
  const Array trained = weights();
  open(experiment);
  settle();
  click(shown("answer 0"));
  settle();
  EXPECT_EQ(snapshot().steps, 120);
  EXPECT_TRUE(weights() == trained);
  EXPECT_TRUE(contains(text(), "rate: 0.2"));
}

TEST_F(Experimenter, LosesNothingByResumingAnotherUntitledProject) {
  window.session().run().send(live::order::SetKeeping{.autosave_seconds = 0});
  const auto start = [&](const std::string& body) {
    window.document().start_with(Project::from_text("format: 1\n" + body, folder / "Untitled.yaml"), false);
    settle();
  };
  start(experiment);
  train(20);
  start("nodes:\n  mine: {type: Wave}\n");
  const std::string mine = text();
  click(shown("answer 0"));
  settle();
  EXPECT_EQ(snapshot().steps, 20);
  press("Ctrl+Z");
  EXPECT_EQ(text(), mine);
}

TEST(PlotScale, FitsEarlierCurvesUnlessTheyHaveExploded) {
  using gui::plot::Curve;
  const auto curve = [](Curve::Time time, float from, float to) {
    return Curve{"", {{1, 1, from, from, from}, {2, 2, to, to, to}}, to, 0, time, false};
  };
  std::vector curves{curve(Curve::Time::earlier, 3, 0.25), curve(Curve::Time::earlier, 2, 0x1p60),
                     curve(Curve::Time::ahead, 2, 0x1p20)};
  EXPECT_EQ(gui::plot::values_in_view(curves, {}, false).high, 0x1p60);
  curves.push_back(curve(Curve::Time::present, 2, 1.5));
  for (const bool is_log : {false, true}) {
    const gui::Axis values = gui::plot::values_in_view(curves, {}, is_log);
    EXPECT_EQ(std::pair(values.low, values.high), std::pair(0.25, 3.0));
  }
}

}  // namespace
}  // namespace ganglion::test
