#include <QApplication>
#include <QCheckBox>
#include <QDockWidget>
#include <QLineEdit>
#include <QListWidget>
#include <QScreen>
#include <QSettings>
#include <QTreeWidget>

#include "base/files.hpp"
#include "gui/observers/observer_edits.hpp"
#include "gui/theme.hpp"
#include "gui/window/sample_tile.hpp"
#include "tests/gui/user.hpp"

namespace ganglion::test {
namespace {

const std::string counter = R"(nodes:
  count: {type: Expression, formula: step}
  table: {type: Constant, value: [[1, 2.5], [-3, 4]]}
  layer: {type: Dense, units: 2, inputs: table}
)";

TEST_F(User, IsToldWhatAPropertyTakesAndLosesNothing) {
  open(counter);
  const std::string before = text();
  click(title_of("layer"));
  fill("units", "-4");
  EXPECT_EQ(text(), before);
  EXPECT_EQ(shown<QLineEdit>("units").text(), "-4");
  EXPECT_EQ(shown("units").property("look"), "wrong");
}

TEST_F(User, PinsAPropertyAndSwitchesATask) {
  open(counter);
  click(title_of("layer"));
  click(shown("pin units"));
  click(shown("task forward"));
  EXPECT_TRUE(contains(text(), "tasks: {forward: false}"));
  click(QPoint(5, 5));
  EXPECT_TRUE(shown("dashboard").isAncestorOf(&shown("units")));
  fill("units", "6");
  EXPECT_EQ(revision().model->find_block("layer.output")->shape, (Shape{2, 6}));
}

TEST_F(User, SavesWhatIsStillBeingTyped) {
  open(counter);
  click(title_of("layer"));
  click(shown("units"));
  press("Ctrl+A");
  type("17");
  press("Ctrl+S");
  EXPECT_TRUE(contains(read_file(folder / "project.yaml"), "units: 17"));
}

TEST_F(User, UndoesAPropertyWithoutLeavingItsField) {
  open(counter);
  click(title_of("layer"));
  fill("units", "6");
  type("7");
  press("Ctrl+Z");
  EXPECT_EQ(shown<QLineEdit>("units").text(), "6");
  press("Ctrl+Z");
  EXPECT_TRUE(contains(text(), "units: 2"));
  EXPECT_EQ(shown<QLineEdit>("units").text(), "2");
  press("Ctrl+Shift+Z");
  EXPECT_TRUE(contains(text(), "units: 6"));
}

TEST_F(User, KeepsTheRunOnChoosingAGpuThatIsMissing) {
  if (why_no_gpu().empty()) GTEST_SKIP() << "there is a GPU";
  open(counter);
  press("F10");
  choose("device", "GPU");
  window.session().wait();
  EXPECT_TRUE(shown<QLabel>("counters").text().startsWith("Step 1"));
  EXPECT_EQ(shown<QComboBox>("device").currentText(), "CPU");
}

TEST_F(User, ReadsASamplesInstructions) {
  ASSERT_TRUE(window.files().open_sample(sample_path("text-generate")));
  QApplication::processEvents();
  EXPECT_TRUE(contains(shown<QLabel>("instructions").text().toStdString(), "writes while it learns"));
}

TEST_F(User, ReadsMarkupInInstructionsAsText) {
  window.document().start_with(Project::from_text("# <img src=a> & `<i>`\nformat: 1\nnodes: {}\n", folder / "p.yaml"),
                               false);
  QApplication::processEvents();
  EXPECT_TRUE(contains(shown<QLabel>("instructions").text().toStdString(), "&lt;img src=a&gt; &amp; <b>&lt;i&gt;</b>"));
}

TEST_F(User, ReadsInstructionsWithoutTheFilesLineBreaks) {
  const std::string full(80, 'a');
  const Project project =
      Project::from_text("# " + full + "\n# b\n# " + full + "\n#   run\n# c\nformat: 1\nnodes: {}\n", "p.yaml");
  EXPECT_EQ(editing::heading_comment(*editing::make_revision(project, window.document().registry())),
            full + " b\n" + full + "\nrun\nc");
}

TEST_F(User, FindsANodeByTheFilesThatItReads) {
  open("nodes: {}\n");
  double_click(QPoint(50, 50));
  type("csv");
  EXPECT_FALSE(shown("picker").findChild<QListWidget*>()->findItems("Dataset", Qt::MatchExactly).isEmpty());
  press("Esc");
}

TEST_F(User, GetsAWindowThatFitsASmallerScreen) {
  const QRect screen = window.screen()->availableGeometry();
  window.setMinimumSize(100, 100);
  window.setGeometry(screen.adjusted(100, 100, 900, 700));
  ASSERT_TRUE(window.close());
  window.restore_geometry();
  QSettings().remove("geometry");
  EXPECT_TRUE(screen.contains(window.geometry()));
}

TEST_F(User, StepsByTasksSetsABreakpointAndProfiles) {
  open(counter);
  press("F11");
  window.session().wait();
  QTreeWidget& tree = *shown("debugger").findChild<QTreeWidget*>();
  ASSERT_NE(tree.currentItem(), nullptr);
  EXPECT_EQ(tree.currentItem()->text(0), "layer forward");
  tree.setFocus();
  press("Space");
  press("F10");
  press("F5");
  window.session().wait();
  EXPECT_EQ(snapshot().next_task_name, "layer forward");
  press("F7");
  window.session().wait();
  EXPECT_GT(window.canvas().diagram().card_of("layer")->marks().heat, 0);
  press("Shift+F5");
  window.session().wait();
  EXPECT_EQ(shown<QLabel>("counters").text(), "Step 0");
}

TEST_F(User, ExportsObservers) {
  open(counter +
       "editor:\n  observers:\n    Count: {kind: plot, blocks: count.output}\n    Table: {kind: matrix, blocks: "
       "table.output}\n");
  for (int step = 0; step < 2; ++step) press("F10");
  window.session().wait();
  const auto exported = [&](const QString& observer, const QString& entry, const std::string& file) {
    click(*shown("observer " + observer).findChild<QWidget*>("Settings and export"));
    will_name(folder / file);
    choose_in_menu(entry);
    return read_file(folder / file);
  };
  EXPECT_EQ(exported("Table", "Export CSV…", "table.csv"), "1,2.5\n-3,4\n");
  EXPECT_EQ(exported("Count", "Export CSV…", "count.csv"),
            "block,first_step,last_step,mean,least,most\ncount.output,1,1,0,0,0\ncount.output,2,2,1,1,1\n");
  EXPECT_GT(QImage::fromData(QByteArray::fromStdString(exported("Count", "Export PNG…", "count.png")), "PNG").width(),
            100);
  click(*shown("observer Count").findChild<QWidget*>("Close"));
  EXPECT_FALSE(contains(text(), "Count"));
}

// Whatever a block holds, at any size that a dock can have.
TEST_F(User, SeesEveryBlockInEveryObserverThatSuitsIt) {
  open(R"(nodes:
  data: {type: Dataset, random_rows: 4, shape: [3, 5, 4], random_classes: 2, batch: 2}
  odd: {type: Expression, formula: "where(step % 3 == 0, sqrt(-1), 1e38 / (step % 3 - 1)) + 0"}
  action: {type: Constant}
  world: {type: Pong, inputs: action}
  net:
    type: Network
    nodes:
      conv: {type: Convolution, filters: 2, size: 2, inputs: data}
      out: {type: Dense, units: 2, inputs: conv}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
)");
  const std::shared_ptr<const Model> model = revision().model;
  std::vector<gui::Observer> observers;
  live::Watch watch;
  for (const Block& block : model->blocks) {
    for (const gui::ObserverKind& kind : gui::observer_kinds()) {
      if (kind.suits(block, *model))
        watch.include(
            observers.emplace_back(gui::read_observer(gui::describe_observer(kind, {block.address}), *model)).watch());
    }
  }
  window.session().set_watch(&window, watch);
  window.session().run().run(7);
  window.session().wait();
  for (const gui::Observer& observer : observers) {
    const gui::Sight sight{observer, model, window.session().snapshot()};
    if (observer.kind->name == "spikes" && sight.why_blank().contains("other than 0 and 1")) continue;
    ASSERT_EQ(sight.why_blank(), "") << observer.blocks[0];
    EXPECT_FALSE(observer.kind->csv(sight).empty());
    for (const QSize size : {QSize(120, 100), QSize(400, 260)}) {
      QImage picture(size, QImage::Format_RGB32);
      picture.fill(gui::theme().panel);
      const QImage blank = picture.copy();
      QPainter painter(&picture);
      if (observer.kind->paint != nullptr)
        gui::paint_sight(painter, {picture.rect(), false, picture.rect().center()}, sight);
      EXPECT_EQ(picture != blank, observer.kind->paint != nullptr)
          << observer.kind->name << " of " << observer.blocks[0];
    }
  }
}

TEST_F(User, OpensEverySampleInTurnWhileTheLastOneRuns) {
  ASSERT_GE(gui::sample_files().size(), 10);
  for (const std::filesystem::path& sample : gui::sample_files()) {
    if (sample.stem() == "microcircuit") continue;  // drawing its synapses takes gigabytes
    SCOPED_TRACE(sample);
    ASSERT_TRUE(window.files().open_sample(sample));
    ASSERT_FALSE(revision().has_errors()) << revision().problems[0].cause;
    const editing::EditorSection& section = window.document().section();
    EXPECT_GE(section.observers.size(), 2);
    for (const yaml::Entry& entry : section.observers)
      EXPECT_EQ(gui::read_observer(entry.value, *revision().model).problem, "");
    for (const std::string& block : section.previews) EXPECT_EQ(gui::preview_of(block, *revision().model).problem, "");
    // A run stops where its rate's schedule ends, and at full speed that may be before the window's next frame.
    window.session().run().set_speed_limit(
        std::max(50.0, static_cast<double>(revision().graph().steps.value_or(0)) / 60));
    window.session().wait();
    press("F5");
    EXPECT_TRUE(eventually([&] { return snapshot().steps >= 2; }));
    EXPECT_TRUE(snapshot().is_running);
    EXPECT_FALSE(window.document().is_modified());
    const std::vector<gui::CardItem*>& cards = window.canvas().diagram().cards();
    for (const gui::CardItem* card : cards)
      EXPECT_EQ(std::ranges::count_if(
                    cards, [&](const gui::CardItem* other) { return other->frame().intersects(card->frame()); }),
                1)
          << card->card().address;
  }
}

}  // namespace
}  // namespace ganglion::test
