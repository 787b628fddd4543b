#include <QApplication>
#include <QTextBlock>
#include <QTextLayout>
#include <QToolTip>

#include "base/files.hpp"
#include "gui/code/code_editor.hpp"
#include "gui/code/highlighter.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"
#include "tests/gui/user.hpp"

namespace ganglion::test {
namespace {

const std::string oja = R"(nodes:
  noise: {type: Random, shape: [2, 3]}
  other: {type: Constant}
  # It finds the first component.
  cell:
    type: Equations
    inputs: {x: noise}
    constants: {n: 16, speed: 0.001}  # small
    weights:
      W: {shape: [width(x), n]}
    state:
      v: {shape: [n]}
    code: |
      y = x @ W  # the answer
      v = 0.9 * v + tanh(y)
    rule: W += speed * (x.T @ y - W * sum(y * y, axis=0))
    outputs: [v]
)";

class Coder : public User {
 protected:
  Coder() { window.resize(1280, 720); }

  gui::CodeEditor& editor() { return shown<gui::CodeEditor>("code"); }
  std::string status() { return shown<QLabel>("code status").text().toStdString(); }
  bool is_told(const std::string& words) {
    return QTest::qWaitFor([&] { return status().find(words) != std::string::npos; }, 20'000);
  }

  void open_cell() {
    open(oja);
    double_click(title_of("cell"));
  }

  void select(const QString& old) {
    editor().setFocus();
    press("Ctrl+Home");
    ASSERT_TRUE(editor().find(old, QTextDocument::FindCaseSensitively)) << old.toStdString();
  }

  void retype(const QString& old, const QString& now) {
    select(old);
    type(now);
  }

  QColor colour_at(const QString& start) {
    const QTextCursor place = editor().document()->find(start, 0, QTextDocument::FindCaseSensitively);
    for (const QTextLayout::FormatRange& range : place.block().layout()->formats()) {
      const int column = place.selectionStart() - place.block().position();
      if (column >= range.start && column < range.start + range.length) return range.format.foreground().color();
    }
    return {};
  }

  Array block(const std::string& address) {
    window.session().set_watch(&window, {.blocks = {address}});
    window.session().wait();
    return snapshot().blocks.at(address);
  }
};

TEST_F(Coder, AddsEquationsThatWorkAndWiresThem) {
  open("nodes:\n  noise: {type: Random, shape: [2, 3]}\n");
  drag(output_of("noise"), output_of("noise") + QPoint(120, 0));
  pick("Equations");
  EXPECT_TRUE(revision().problems.empty());
  EXPECT_TRUE(contains(text(), "    code: |\n      # A layer of n units.\n      y = tanh(x @ W)\n"));
  EXPECT_TRUE(editor().hasFocus());
  EXPECT_TRUE(contains(editor().text(), "inputs: {x: noise}"));
  double_click(QPoint(30, 30));
  pick("Equations");
  EXPECT_TRUE(revision().problems.empty());
  press("F10");
  EXPECT_EQ(block("equations.y").shape, (Shape{2, 8}));
  EXPECT_NE(floats(block("equations_2.v"))[0], 0);
}

TEST_F(Coder, TellsTheKindsOfNamesApartInBothThemes) {
  open_cell();
  for (const bool is_dark : {false, true}) {
    gui::apply_theme(is_dark);
    QApplication::processEvents();
    EXPECT_EQ(editor().fontMetrics().horizontalAdvance("iii"), editor().fontMetrics().horizontalAdvance("WWW"));
    std::set<QRgb> colours;
    for (const char* start : {"x @", "W  #", "v +", "speed *", "tanh", "0.9", "# the", "y)"})
      colours.insert(colour_at(start).rgb());
    EXPECT_EQ(colours.size(), 8);
    EXPECT_EQ(colour_at("W  #"), gui::colour_of(gui::NameKind::weight));
  }
}

TEST_F(Coder, SeesAnErrorAtItsColumnWhileTheRunGoesOn) {
  open_cell();
  press("F5");
  const std::string before = text();
  retype("x @ W", "W @ x");
  EXPECT_TRUE(is_told("Line 9, in 'code': the shapes [3, 16] and [2, 3] cannot be multiplied")) << status();
  ASSERT_EQ(editor().extraSelections().size(), 1);
  EXPECT_EQ(editor().extraSelections()[0].cursor.selectedText(), "@");
  retype("W @ x", "x @ Wrong");
  EXPECT_TRUE(is_told("'Wrong' has no value")) << status();
  EXPECT_EQ(editor().extraSelections().at(0).cursor.selectedText(), "Wrong");
  EXPECT_EQ(text(), before);
  press("Ctrl+Return");
  EXPECT_TRUE(revision().has_errors());
  const std::int64_t steps = snapshot().steps;
  EXPECT_TRUE(eventually([&] { return snapshot().steps > steps + 100; }));
  EXPECT_TRUE(snapshot().is_running);
}

TEST_F(Coder, LosesNoWeightsToAHalfTypedText) {
  open_cell();
  for (int step = 0; step < 3; ++step) press("F10");
  const Array weights = block("cell.W");
  const std::shared_ptr<const Model> model = revision().model;
  retype("16", "1");
  EXPECT_TRUE(is_told("no longer fit: [cell.W]")) << status();
  // Nor by looking at something else.
  click(title_of("other"));
  click(title_of("cell"));
  EXPECT_EQ(revision().model, model);
  retype("n: 1", "n: 16");
  select("W: {shape: [width(x), n]}");
  press("Ctrl+X");
  EXPECT_TRUE(is_told("'W' has no value")) << status();
  press("Ctrl+V");
  retype("0.9", "0.5");
  press("Ctrl+Return");
  EXPECT_EQ(text(), "format: 1\n" + gui::qt(oja).replace("0.9", "0.5").toStdString());
  EXPECT_TRUE(block("cell.W") == weights);
  // And if it was applied by mistake, Undo brings them back.
  retype("16", "1");
  press("Ctrl+Return");
  EXPECT_EQ(block("cell.W").shape, (Shape{3, 1}));
  click(QPoint(5, 5));
  press("Ctrl+Z");
  EXPECT_TRUE(contains(editor().text(), "n: 16"));
  EXPECT_TRUE(block("cell.W") == weights);
}

TEST_F(Coder, UndoesTypingFirstAndThenTheProjectsEdits) {
  open_cell();
  drag(output_of("other"), input_of("cell", "more…"));
  const std::string wired = editor().text();
  retype("0.9", "0.25");
  press("Ctrl+Z");
  EXPECT_EQ(editor().text(), wired);
  EXPECT_EQ(source_of("cell", 1), "other.output");
  press("Ctrl+Y");
  EXPECT_TRUE(contains(editor().text(), "0.25"));
  press("Ctrl+Z");
  press("Ctrl+Z");
  EXPECT_EQ(text(), "format: 1\n" + oja);
  press("Ctrl+Shift+Z");
  EXPECT_EQ(editor().text(), wired);
}

TEST_F(Coder, KeepsWhatIsTypedThroughWiringRenamingAndSaving) {
  open_cell();
  retype("tanh(y)", "tanh(y) + other");
  drag(output_of("other"), input_of("cell", "more…"));
  click(title_of("cell"));
  press("F2");
  type("unit");
  press("Return");
  double_click(title_of("unit"));
  EXPECT_TRUE(is_told("No errors")) << status();
  retype("[v]", "[v");
  EXPECT_TRUE(is_told("not valid YAML")) << status();
  EXPECT_TRUE(window.windowTitle().contains('*'));
  will_answer("Save");
  EXPECT_FALSE(window.close());
  retype("[v", "[v]");
  press("Ctrl+S");
  const std::string saved = read_file(folder / "project.yaml");
  EXPECT_TRUE(contains(saved, "inputs: {x: noise, other: other}"));
  EXPECT_TRUE(contains(saved, "      v = 0.9 * v + tanh(y) + other\n"));
  EXPECT_FALSE(window.windowTitle().contains('*'));
}

TEST_F(Coder, IndentsAndCompletes) {
  open_cell();
  retype("tanh(y)", "sigm");
  press("Tab");
  type("y)");
  press("Return");
  type("z = sp");
  press("Tab");
  press("Return");
  EXPECT_TRUE(contains(editor().text(), "+ sigmoid(y)\n  z = speed\n"));
  press("Return");
  press("Shift+Tab");
  type("deriv");
  press("Tab");
  press("Return");
  type("v: -v");
  EXPECT_TRUE(contains(editor().text(), "speed\nderivatives:\n  v: -v\n"));
  EXPECT_TRUE(is_told("No errors")) << status();
}

TEST_F(Coder, ObservesEveryNameByItsEye) {
  open_cell();
  for (const auto& [name, shape] : {std::pair{"x", "2×3"}, {"W", "3×16"}, {"v", "2×16"}, {"y", "2×16"}}) {
    EXPECT_EQ(shown<QLabel>(QString("shape of ") + name).text(), shape);
    click(shown(QString("observe ") + name));
    choose_in_menu("Histogram");
    QTest::qWait(1);
  }
  std::vector<std::string> observed;
  for (const yaml::Entry& observer : window.document().section().observers) observed.push_back(observer.key);
  EXPECT_EQ(observed, (std::vector<std::string>{"noise.output", "cell.W", "cell.v", "cell.y"}));
}

TEST_F(Coder, SetsAndPinsAConstantInTheInspector) {
  open(oja);
  click(title_of("cell"));
  fill("speed", "0.002");
  EXPECT_TRUE(contains(text(), "constants: {n: 16, speed: 0.002}  # small"));
  click(shown("pin speed"));
  click(QPoint(5, 5));
  EXPECT_TRUE(shown("dashboard").isAncestorOf(&shown("speed")));
}

TEST_F(Coder, ReadsAShippedTypeAndMakesItLocal) {
  open("nodes:\n  noise: {type: Random, shape: [2, 3]}\n");
  drag(output_of("noise"), output_of("noise") + QPoint(120, 0));
  pick("Oja");
  ASSERT_FALSE(revision().has_errors()) << revision().problems[0].cause;
  const std::string node = window.focus().subject();
  press("F10");
  const Array weights = block(node + ".W");
  fill("rate", "0");
  press("F10");
  EXPECT_TRUE(block(node + ".W") == weights);
  click(shown("show the equations"));
  EXPECT_TRUE(editor().isReadOnly());
  EXPECT_TRUE(contains(editor().text(), "rule:"));
  EXPECT_TRUE(shown("observe W").isEnabled());
  click(shown("Make it local"));
  EXPECT_FALSE(editor().isReadOnly());
  EXPECT_TRUE(contains(text(), "    type: Equations\n"));
  EXPECT_TRUE(block(node + ".W") == weights);
  editor().setFocus();
  press("Ctrl+Z");
  EXPECT_TRUE(editor().isReadOnly());
}

TEST_F(Coder, IsShownMarkupAsText) {
  open_cell();
  retype("outputs: [v]", "outputs: [<b>v</b>]");
  EXPECT_TRUE(is_told("<b>v</b>")) << status();
  EXPECT_EQ(shown<QLabel>("code status").textFormat(), Qt::PlainText);
  const QPoint place = editor().cursorRect().center();
  QHelpEvent hover(QEvent::ToolTip, place, editor().mapToGlobal(place));
  QApplication::sendEvent(editor().viewport(), &hover);
  EXPECT_TRUE(contains(QToolTip::text().toStdString(), "&lt;b&gt;v"));
  QToolTip::hideText();
}

}  // namespace
}  // namespace ganglion::test
