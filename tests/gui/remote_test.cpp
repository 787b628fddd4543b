#include <QComboBox>
#include <QDialog>
#include <QLineEdit>

#include "editing/node_edits.hpp"
#include "nodes/registry.hpp"
#include "tests/gui/user.hpp"
#include "tests/remote/host.hpp"

namespace ganglion::test {
namespace {

constexpr const char* far_project = R"(format: 1
nodes:
  data: {type: Dataset, file: rows.csv, target_column: y, batch: 2}
  net:
    type: Network
    nodes:
      out: {type: Dense, inputs: [data], units: 1}
      loss: {type: Loss, inputs: [out, data.targets]}
editor:
  observers:
    Loss: {kind: plot, blocks: [net/loss.value]}
)";
constexpr const char* far_rows = "a,b,y\n0,1,0.5\n1,0,0.25\n";

// The window's run must end before its host goes.
struct WithHost {
  StandInHost host;
};

class Traveller : protected WithHost, public User {
 protected:
  void choose_in_device_menu(const QString& entry) {
    auto& box = shown<QComboBox>("device");
    Q_EMIT box.activated(box.findText(entry));
  }
  void will_type_host(const QString& text) {
    QTimer::singleShot(0, &window, [text] {
      auto* line = QApplication::activeModalWidget()->findChild<QLineEdit*>("host");
      QTest::keyClicks(line, text);
      QTest::keyClick(line, Qt::Key_Return);
    });
  }
  void take_steps(std::int64_t steps) {
    window.session().run().run(steps);
    window.session().wait();
  }
  std::int64_t steps_on_the_plot() { return snapshot().histories.at("net/loss.value").steps(); }
};

TEST_F(Traveller, MovesARunToAServerAndBackWithItsCurve) {
  folder.write("rows.csv", far_rows);
  window.files().load(folder.write("far.yaml", far_project));
  take_steps(30);
  will_type_host("server:work");
  choose_in_device_menu("Another machine…");
  ASSERT_TRUE(eventually([&] { return snapshot().device.ends_with("of server"); }));
  take_steps(30);
  choose_in_device_menu("This machine");
  ASSERT_TRUE(eventually([&] { return window.session().remote() == nullptr; }));
  take_steps(30);
  EXPECT_EQ(snapshot().steps, 90);
  EXPECT_EQ(steps_on_the_plot(), 90);
}

TEST_F(Traveller, EditsAProjectWhoseDataIsOnlyOnTheServer) {
  host.folder.write("home/rows.csv", far_rows);
  window.session().start_on({.place = {"server", "~"}});
  window.files().load(folder.write("far.yaml", far_project));
  EXPECT_TRUE(revision().has_errors());
  window.session().wait();
  EXPECT_FALSE(revision().has_errors());
  take_steps(50);

  window.document().edit("Change the batch",
                         [](editing::Draft& draft) { editing::set_property(draft, "data.batch", "1"); });
  ASSERT_TRUE(eventually([&] { return !revision().has_errors(); }));
  EXPECT_EQ(revision().model->find_block("net/out.output")->shape, (Shape{1, 1}));

  std::string told;
  const QObject listener;
  QObject::connect(&window.session(), &gui::Session::told, &listener,
                   [&](const live::Message& message) { told += message.text; });
  choose_in_device_menu("This machine");
  ASSERT_TRUE(eventually([&] { return contains(told, "The run stays") || window.session().remote() == nullptr; }));
  EXPECT_TRUE(contains(told, "The run stays where it is. data: its data is only on the other machine"));
  take_steps(1);
  EXPECT_EQ(snapshot().steps, 51);
}

TEST_F(Traveller, ComesBackToARunThatWasLeftAndFindsItsCurveWhole) {
  folder.write("rows.csv", far_rows);
  {
    gui::MainWindow first(standard_nodes());
    first.session().start_on({.place = {"server", "work"}});
    first.files().load(folder.write("far.yaml", far_project));
    first.session().run().run(25);
    first.session().wait();
    first.session().remote()->set_left_running(true);
  }
  window.session().start_on({.place = {"server"}, .run = ""});
  ASSERT_TRUE(eventually([&] { return text() == far_project; }));
  EXPECT_FALSE(revision().has_errors());
  take_steps(25);
  EXPECT_EQ(steps_on_the_plot(), 50);
}

}  // namespace
}  // namespace ganglion::test
