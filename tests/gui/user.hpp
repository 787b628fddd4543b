// A window, and a user who has only the mouse and the keys.
#pragma once

#include <QTest>

#include "gui/window/main_window.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {

class User : public testing::Test {
 protected:
  User();
  // With $GANGLION_TEST_PICTURES, each test leaves a picture of the window in that folder.
  void TearDown() override;

  // Throws if the window shows none.
  template <class Widget = QWidget>
  Widget& shown(const QString& name) {
    for (Widget* widget : window.findChildren<Widget*>(name)) {
      if (widget->isVisible()) return *widget;
    }
    throw std::runtime_error("the window shows no " + name.toStdString());
  }

  void open(const std::string& body);
  void press(const QString& keys);
  void type(const QString& text);
  void click(QWidget& widget);
  void click(QPoint on_canvas, Qt::KeyboardModifiers modifiers = {});
  void double_click(QPoint on_canvas);
  void drag(QPoint from, QPoint to, Qt::MouseButton button = Qt::LeftButton);
  // As from a file manager, on the canvas or the welcome page.
  void drop(const std::filesystem::path& file);
  // In the picker that is open.
  void pick(const QString& typed);
  // In the inspector.
  void fill(const QString& property, const QString& text);
  void choose(const QString& property, const QString& choice);
  // In the menu that is open.
  void choose_in_menu(const QString& entry);
  // These deal with the next dialogs in turn, once each is open.
  void when_a_dialog_opens(const std::function<bool(QWidget&)>& act);
  void will_answer(const QString& button);
  void will_name(const std::filesystem::path& file);

  // Points on the canvas. A border is found by its group's address.
  QPoint title_of(const std::string& node);
  QPoint output_of(const std::string& node, const std::string& label = "output");
  QPoint input_of(const std::string& node, const std::string& label = "input");

  const std::string& text() { return window.document().text(); }
  const editing::Revision& revision() { return *window.document().revision(); }
  std::string source_of(const std::string& node, int port);
  const live::Snapshot& snapshot() { return *window.session().snapshot(); }
  static bool eventually(const std::function<bool()>& holds) { return QTest::qWaitFor(holds, 120'000); }

  TemporaryFolder folder;
  gui::MainWindow window;

 private:
  QPoint socket_of(const std::string& node, const std::string& label, bool is_output);
  QPoint in_window(QPoint on_canvas) { return window.canvas().viewport()->mapTo(&window, on_canvas); }

  int dialogs_expected_ = 0;
  int dialogs_answered_ = 0;
};

}  // namespace ganglion::test
