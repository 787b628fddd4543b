#include <QApplication>
#include <QLineEdit>
#include <QListWidget>

#include "base/files.hpp"
#include "editing/annotations.hpp"
#include "gui/window/sample_tile.hpp"
#include "tests/gui/user.hpp"

namespace ganglion::test {
namespace {

class Architect : public User {
 protected:
  void open_chain() {
    open(R"(nodes:
  one: {type: Constant, shape: [1, 3], value: 1}
  first: {type: Activation, inputs: one}
  second: {type: Activation, inputs: first}
  spare: {type: Dense, units: 3}
editor:
  positions: {one: [0, 0], first: [250, 0], second: [500, 0], spare: [250, 250]}
)");
  }

  // As ResNet-20, with every layer written out.
  void open_residual_network() {
    std::string body = R"(editor: {view: net}
nodes:
  data: {type: Dataset, random_rows: 4, shape: [4, 4, 4], random_classes: 10}
  net:
    type: Network
    nodes:
      block0: {type: BatchNorm, inputs: data}
)";
    for (int block = 1; block <= 10; ++block) {
      body += fmt::format(R"(      first{0}: {{type: Convolution, filters: 4, size: 3, padding: 1, inputs: block{1}}}
      first{0}_norm: {{type: BatchNorm, activation: relu, inputs: first{0}}}
      second{0}: {{type: Convolution, filters: 4, size: 3, padding: 1, inputs: first{0}_norm}}
      second{0}_norm: {{type: BatchNorm, inputs: second{0}}}
      sum{0}: {{type: Join, operation: add, inputs: [second{0}_norm, block{1}]}}
      block{0}: {{type: Activation, activation: relu, inputs: sum{0}}}
)",
                          block, block - 1);
    }
    open(body + "      out: {type: Dense, units: 10, inputs: block10}\n" +
         "      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}\n");
  }

  gui::DiagramScene& scene() { return window.canvas().diagram(); }
  QPoint handle_of(const gui::AnnotationName& name) {
    const gui::AnnotationItem* item = scene().annotation(name);
    if (item == nullptr) throw std::runtime_error("the canvas shows no " + name.key);
    return window.canvas().mapFromScene(item->pos() + QPointF(30, 12));
  }
  QPoint wire_into(const std::string& node) {
    return window.canvas().mapFromScene(
        scene().wire_into(std::vector<editing::Inlet>{{node, 0}})->path().pointAtPercent(0.5));
  }
  void expect_no_overlap() {
    for (const gui::CardItem* card : scene().cards()) {
      for (const gui::CardItem* other : scene().cards())
        EXPECT_TRUE(card == other || !card->frame().intersects(other->frame())) << card->card().address;
    }
  }
  QStringList offered_for(const QString& typed) {
    press("Ctrl+A");
    type(typed);
    const QListWidget& list = *shown("picker").findChild<QListWidget*>();
    QStringList titles;
    for (int row = 0; row < list.count(); ++row) titles.append(list.item(row)->text());
    return titles;
  }
};

TEST_F(Architect, SeesADeepNetworkInRowsWhoseWiresPassNoCard) {
  window.resize(1280, 720);
  open_residual_network();
  ASSERT_FALSE(revision().has_errors()) << revision().problems[0].cause;
  EXPECT_GT(window.canvas().zoom(), 0.33);
  expect_no_overlap();
  for (const gui::WireItem* wire : scene().wires()) {
    for (int step = 0; step <= 200; ++step) {
      const QPointF point = wire->path().pointAtPercent(step / 200.0);
      ASSERT_TRUE(std::ranges::none_of(scene().cards(), [&](const gui::CardItem* card) {
        return card->frame().adjusted(2, 2, -2, -2).contains(point);
      })) << wire->ends().source;
    }
  }
}

TEST_F(Architect, FindsANodeInAnyGroupByNameOrType) {
  ASSERT_TRUE(window.files().open_sample(sample_path("text-gpt")));
  click(shown("rate"));
  press("Ctrl+F");
  EXPECT_EQ(offered_for("layernorm").size(), 3);
  EXPECT_TRUE(offered_for("zebra").isEmpty());
  EXPECT_EQ(offered_for("attend"), QStringList{"net/blocks/block/attend"});
  press("Return");
  EXPECT_EQ(window.focus().subject(), "net/blocks/1/block/attend");
  EXPECT_TRUE(window.canvas().rect().contains(title_of("net/blocks/1/block/attend")));
}

TEST_F(Architect, FindsTypesByTheWordsOfTheirHelp) {
  open("nodes: {}\n");
  double_click({50, 50});
  for (const auto& [typed, wanted] : {std::pair{"csv", "Dataset"},
                                      {"read csv", "Dataset"},
                                      {"images folder", "Dataset"},
                                      {"table", "Dataset"},
                                      {"relu", "Activation"},
                                      {"adam", "Network"},
                                      {"cross entropy", "Loss"},
                                      {"fully connected", "Dense"}}) {
    const QStringList titles = offered_for(typed).mid(0, 4);
    EXPECT_TRUE(titles.contains(wanted)) << typed << ": " << titles.join(' ').toStdString();
  }
  EXPECT_EQ(offered_for("csv").value(0), "Dataset");
  press("Esc");
}

TEST_F(Architect, DropsANodeOnAWireAndTakesItOutAgain) {
  open_chain();
  const std::string before = text();
  drag(title_of("spare"), wire_into("second"));
  EXPECT_EQ(source_of("spare", 0), "first.output");
  EXPECT_EQ(source_of("second", 0), "spare.output");
  expect_no_overlap();
  press("Ctrl+Z");
  EXPECT_EQ(text(), before);
  press("Ctrl+Shift+Z");
  press("Ctrl+Del");
  EXPECT_EQ(revision().find_node("spare"), nullptr);
  EXPECT_EQ(source_of("second", 0), "first.output");
}

TEST_F(Architect, PicksANewNodeOnAWire) {
  open_chain();
  double_click(wire_into("first"));
  pick("dropout");
  EXPECT_EQ(source_of("dropout", 0), "one.output");
  EXPECT_EQ(source_of("first", 0), "dropout.output");
  click(wire_into("first"));
  press("Shift+A");
  pick("equations");
  EXPECT_EQ(source_of("first", 0), "equations.y");
  expect_no_overlap();
}

TEST_F(Architect, FramesNodesAndMovesThemTogether) {
  open_chain();
  const std::string before = text();
  click(title_of("one"));
  click(title_of("first"), Qt::ShiftModifier);
  press("Ctrl+J");
  type("Stage: #1 <b>");
  press("Return");
  const gui::AnnotationName frame{true, "Stage: #1 <b>"};
  const QPoint first = title_of("first");
  const QPoint second = title_of("second");
  drag(handle_of(frame), handle_of(frame) - QPoint(0, 100));
  EXPECT_EQ(title_of("first"), first - QPoint(0, 100));
  EXPECT_EQ(title_of("second"), second);
  drag(second, handle_of(frame) + QPoint(300, 0));
  EXPECT_EQ(scene().annotation(frame)->cards().size(), 3);
  press("Ctrl+Shift+J");
  EXPECT_EQ(scene().annotation(frame)->cards().size(), 2);
  click(handle_of(frame));
  press("Del");
  EXPECT_EQ(scene().annotation(frame), nullptr);
  EXPECT_NE(revision().find_node("first"), nullptr);
  while (window.document().history().canUndo()) press("Ctrl+Z");
  EXPECT_EQ(text(), before);
}

TEST_F(Architect, PutsANoteJustAboveANodeAndCanReadIt) {
  open_chain();
  const QRectF card = scene().card_of("first")->frame();
  window.canvas().edits().add_note(card.topLeft() - QPointF(0, 20));
  QApplication::processEvents();
  type("Mind this");
  press("Return");
  ASSERT_NE(scene().annotation({false, "note"}), nullptr);
  const double gap = card.top() - scene().annotation({false, "note"})->area().bottom();
  EXPECT_TRUE(gap >= 0 && gap <= 10) << gap;
}

TEST_F(Architect, WritesMovesAndDeletesANote) {
  open_chain();
  const std::shared_ptr<const Model> model = revision().model;
  const auto note = [&] { return editing::read_notes(revision().project.tree()).at(0); };
  click(QPoint(20, 20));
  press("Shift+N");
  type("Try <b>this</b>: #1");
  press("Shift+Return");
  type("and that");
  press("Return");
  EXPECT_EQ(note().text, "Try <b>this</b>: #1\nand that");
  press("Ctrl+L");
  const double left = note().corner->x;
  drag(handle_of({false, "note"}), handle_of({false, "note"}) + QPoint(50, 0));
  EXPECT_EQ(note().corner->x, left + 50);
  double_click(handle_of({false, "note"}));
  type("lost");
  press("Esc");
  press("F2");
  type("!");
  press("Return");
  EXPECT_TRUE(note().text.ends_with("that!"));
  EXPECT_EQ(revision().model, model);
  press("Del");
  EXPECT_FALSE(contains(text(), "notes"));
  press("Ctrl+Z");
  EXPECT_NE(scene().annotation({false, "note"}), nullptr);
}

TEST_F(Architect, OpensAGroupFromAFileWithItsShapesAndMakesItLocal) {
  open(R"(nodes:
  data: {type: Dataset, random_rows: 4, shape: [4, 6, 6]}
  block: {type: ResidualBlock, filters: 4, inputs: data}
  after: {type: Activation, inputs: block}
)");
  double_click(title_of("block"));
  ASSERT_GT(scene().wires().size(), 6);
  for (const gui::WireItem* wire : scene().wires()) EXPECT_TRUE(wire->explanation().endsWith("1×4×6×6"));
  click(shown("Make the group local"));
  EXPECT_THROW(shown("Make the group local"), std::runtime_error);
  click(title_of("block/rectified"));
  press("Ctrl+Del");
  EXPECT_EQ(source_of("after", 0), "block/sum.output");
  EXPECT_FALSE(revision().has_errors()) << text();
}

TEST_F(Architect, SavesASampleWithCopiesOfItsFiles) {
  folder.write("ferry.txt", "my own story");
  ASSERT_TRUE(window.files().open_sample(sample_path("text-lstm")));
  fill("rate", "0.5");
  will_name(folder / "mine.yaml");
  press("Ctrl+S");
  EXPECT_TRUE(contains(read_file(folder / "mine.yaml"), "file: ferry-2.txt,"));
  EXPECT_EQ(read_file(folder / "ferry-2.txt"), read_file(source_path("projects/ferry.txt")));
  EXPECT_EQ(read_file(folder / "ferry.txt"), "my own story");
  press("Ctrl+Z");
  EXPECT_TRUE(contains(text(), "rate: 0.003"));
  EXPECT_TRUE(contains(text(), "file: ferry-2.txt,"));
}

TEST_F(Architect, SeesTheInstructionsOfASampleThatOpensOnItsCode) {
  ASSERT_TRUE(window.files().open_sample(sample_path("text-cell")));
  QApplication::processEvents();
  const auto words = [&] { return shown<QLabel>("instructions").text().toStdString(); };
  EXPECT_TRUE(contains(words(), "Take out <b>seen * held</b>"));
  EXPECT_FALSE(contains(words(), "ganglion run"));
  click(shown("commands"));
  EXPECT_TRUE(contains(words(), "ganglion run"));
  click(shown("Hide the instructions"));
  EXPECT_THROW(words(), std::runtime_error);
}

TEST_F(Architect, SeesTheSamplesByTopicWithPicturesOfTheirOwn) {
  std::map<int, QString> headings;
  for (const QLabel* heading : window.findChildren<QLabel*>("topic")) headings[heading->y()] = heading->text();
  ASSERT_GE(headings.size(), 5);
  std::set<std::string> pictures;
  for (const std::filesystem::path& sample : gui::sample_files()) {
    const auto& tile = dynamic_cast<gui::SampleTile&>(shown(QString::fromStdString(sample.stem().string())));
    const auto below = headings.upper_bound(tile.y());
    ASSERT_TRUE(below != headings.begin());
    EXPECT_EQ(std::prev(below)->second, tile.topic().isEmpty() ? "More samples" : tile.topic()) << sample;
    if (exists(gui::picture_of_sample(sample))) pictures.insert(read_file(gui::picture_of_sample(sample)));
  }
  EXPECT_GE(pictures.size(), 40);
}

}  // namespace
}  // namespace ganglion::test
