#include "base/files.hpp"

#include <QDir>
#include <QStandardPaths>

#include "editing/node_edits.hpp"
#include "gui/observers/observer_edits.hpp"
#include "gui/window/sample_tile.hpp"
#include "nodes/registry.hpp"
#include "tests/gui/user.hpp"

namespace ganglion::test {
namespace {

const std::string small = "nodes:\n  one: {type: Constant, value: 1}  # mine\n";

void set_value(gui::Document& document, const std::string& value) {
  document.edit("Set", [&](editing::Draft& draft) { editing::set_property(draft, "one.value", value); });
}

TEST_F(User, IsAskedBeforeChangesAreLost) {
  open(small);
  set_value(window.document(), "2");
  will_answer("Cancel");
  EXPECT_FALSE(window.close());
  will_answer("Save");
  press("Ctrl+N");
  EXPECT_EQ(read_file(folder / "project.yaml"), "format: 1\nnodes:\n  one: {type: Constant, value: 2}  # mine\n");
  EXPECT_EQ(gui::recent_files().value(0).toStdString(), folder / "project.yaml");
  EXPECT_EQ(revision().find_node("one"), nullptr);
}

TEST_F(User, IsAskedBeforeTrainingIsLost) {
  window.session().set_cheap_training(0);
  window.files().load(folder.write("xor.yaml", read_file(sample_path("xor"))));
  press("F10");
  window.session().wait();
  will_answer("Cancel");
  press("Shift+F5");
  will_answer("Cancel");
  EXPECT_FALSE(window.close());
  window.session().run().save_checkpoint(folder / "xor.safetensors");
  window.session().wait();
  EXPECT_EQ(snapshot().steps, 1);
  EXPECT_TRUE(window.close());
}

TEST_F(User, RunsOnceAMissingFileIsThere) {
  open("nodes:\n  feed: {type: Stream, file: rows.csv, shape: [1, 1]}\n");
  ASSERT_TRUE(revision().has_errors());
  folder.write("rows.csv", "1\n2\n");
  press("F10");
  window.session().wait();
  EXPECT_EQ(snapshot().steps, 1);
}

TEST_F(User, UndoesPastASaveToAnotherFolder) {
  folder.write("rows.csv", "1\n2\n");
  open(small + "  feed: {type: Stream, file: rows.csv, shape: [1, 1]}\n");
  set_value(window.document(), "2");
  std::filesystem::create_directory(folder / "inner");
  window.document().save_as(folder / "inner" / "copy.yaml");
  press("Ctrl+Z");
  EXPECT_TRUE(contains(text(), "value: 1"));
  EXPECT_TRUE(contains(text(), "file: ../rows.csv"));
}

TEST_F(User, ReordersObserversWithTheirComments) {
  const std::string first = "    # above\n    a: {kind: matrix, blocks: [one.output]}  # beside\n";
  const std::string second = "    b: {kind: plot, blocks: [one.output]}  # second\n";
  const std::string head = small + "editor:\n  observers:  # all\n";
  open(head + first + second + "  speed_limit: 5\n");
  window.document().edit("Order", [](editing::Draft& draft) { gui::order_observers(draft, {"b", "a"}); });
  EXPECT_EQ(text(), "format: 1\n" + head + second + first + "  speed_limit: 5\n");
}

TEST_F(User, KeepsTheProjectWhenAnotherCannotBeOpened) {
  open(small);
  will_answer("Close");
  EXPECT_FALSE(window.files().open(folder.write("broken.yaml", "nodes: [")));
  EXPECT_NE(revision().find_node("one"), nullptr);
}

TEST_F(User, DoesNotSaveOverAnotherProgramsChangesUnasked) {
  open(small);
  set_value(window.document(), "2");
  const std::string theirs = "format: 1\nseed: 9\n" + small;
  folder.write("project.yaml", theirs);
  will_answer("Cancel");
  EXPECT_FALSE(window.files().save());
  will_answer("Reload");
  window.files().check_disk();
  EXPECT_EQ(text(), theirs);
  press("Ctrl+Z");
  EXPECT_TRUE(contains(text(), "value: 2"));
}

TEST_F(User, SavesASampleAsACopyThatStillRuns) {
  click(shown("text-lstm"));
  will_name(folder / "mine.yaml");
  press("Ctrl+S");
  EXPECT_EQ(window.document().path(), folder / "mine.yaml");
  EXPECT_FALSE(editing::make_revision(Project::open(folder / "mine.yaml"), standard_nodes())->has_errors());
}

TEST_F(User, RecoversChangesAfterACrashAndOnlyThen) {
  const QDir copies(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/recovery");
  const auto count = [&] { return QDir(copies.path()).entryList({"*.json"}).size(); };
  std::string changed;
  {
    gui::MainWindow other(standard_nodes());
    other.files().load(folder.write("project.yaml", "format: 1\n" + small));
    set_value(other.document(), "7");
    changed = other.document().text();
    ASSERT_TRUE(eventually([&] { return count() == 1; }));
    EXPECT_FALSE(window.recovery().offer(&window));
    // What a crash would leave.
    QFile::copy(copies.entryInfoList({"*.json"})[0].filePath(), copies.filePath("left.json"));
  }
  ASSERT_EQ(count(), 1);
  folder.write("project.yaml", "format: 1\nseed: 4\n" + small);
  will_answer("Recover");
  EXPECT_TRUE(window.recovery().offer(&window));
  EXPECT_EQ(text(), changed);
  EXPECT_TRUE(window.document().is_modified());
  will_answer("Keep mine");
  window.files().check_disk();
  will_answer("Save over it");
  press("Ctrl+S");
  EXPECT_EQ(read_file(folder / "project.yaml"), changed);
  EXPECT_EQ(count(), 0);
}

}  // namespace
}  // namespace ganglion::test
