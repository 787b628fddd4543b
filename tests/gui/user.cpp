#include "tests/gui/user.hpp"

#include <QApplication>
#include <QClipboard>
#include <QDialogButtonBox>
#include <QLineEdit>
#include <QMimeData>
#include <QPointer>
#include <QPushButton>
#include <QScrollArea>

#include "nodes/registry.hpp"

namespace ganglion::test {
namespace {

QWidget* keys_go_to() {
  QWidget* popup = QApplication::activePopupWidget();
  if (popup != nullptr) return popup->focusWidget() != nullptr ? popup->focusWidget() : popup;
  return QApplication::focusWidget();
}

void let_events_pass() {
  QApplication::processEvents();
  QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
  QApplication::processEvents();
}

}  // namespace

User::User() : window(standard_nodes()) {
  // A dialog that no test expects would wait for ever.
  auto* watchdog = new QTimer(&window);
  QObject::connect(watchdog, &QTimer::timeout, watchdog, [seen = QPointer<QWidget>()]() mutable {
    QWidget* dialog = QApplication::activeModalWidget();
    if (std::exchange(seen, dialog) != dialog || dialog == nullptr) return;
    ADD_FAILURE() << "nobody answers a dialog";
    dialog->close();
  });
  watchdog->start(10'000);
  window.run_bar().choose_device(DeviceKind::cpu);
  window.show();
  EXPECT_TRUE(QTest::qWaitForWindowActive(&window));
}

void User::TearDown() {
  const QString pictures = qEnvironmentVariable("GANGLION_TEST_PICTURES");
  if (!pictures.isEmpty())
    window.grab().save(pictures + "/" + testing::UnitTest::GetInstance()->current_test_info()->name() + ".png");
}

void User::open(const std::string& body) {
  window.files().load(folder.write("project.yaml", "format: 1\n" + body));
  let_events_pass();
}

void User::press(const QString& keys) {
  if (QApplication::activePopupWidget() == nullptr && !window.isActiveWindow()) {
    window.activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(&window));
  }
  QTest::keySequence(keys_go_to(), QKeySequence(keys));
  let_events_pass();
}

void User::type(const QString& text) {
  QTest::keyClicks(keys_go_to(), text);
  let_events_pass();
}

void User::click(QWidget& widget) {
  QApplication::processEvents();  // a scroll area learns its range only once it is laid out
  for (QWidget* around = widget.parentWidget(); around != nullptr; around = around->parentWidget()) {
    if (auto* area = qobject_cast<QScrollArea*>(around)) area->ensureWidgetVisible(&widget);
  }
  QTest::mouseClick(window.windowHandle(), Qt::LeftButton, {}, widget.mapTo(&window, QPoint(8, widget.height() / 2)));
  let_events_pass();
}

void User::click(QPoint on_canvas, Qt::KeyboardModifiers modifiers) {
  QTest::mouseClick(window.windowHandle(), Qt::LeftButton, modifiers, in_window(on_canvas));
  let_events_pass();
}

void User::double_click(QPoint on_canvas) {
  QTest::mouseDClick(window.windowHandle(), Qt::LeftButton, {}, in_window(on_canvas));
  let_events_pass();
}

void User::drag(QPoint from, QPoint to, Qt::MouseButton button) {
  QTest::mousePress(window.windowHandle(), button, {}, in_window(from));
  for (const double share : {0.3, 0.7, 1.0}) {
    QTest::mouseMove(window.windowHandle(), in_window(from + (to - from) * share));
    let_events_pass();
  }
  QTest::mouseRelease(window.windowHandle(), button, {}, in_window(to));
  let_events_pass();
}

void User::drop(const std::filesystem::path& file) {
  QMimeData files;
  files.setUrls({QUrl::fromLocalFile(file.c_str())});
  const QPoint place = window.canvas().isVisible() ? in_window({40, 40}) : window.rect().center();
  QDragEnterEvent enter(place, Qt::CopyAction, &files, Qt::LeftButton, {});
  QDragMoveEvent move(place, Qt::CopyAction, &files, Qt::LeftButton, {});
  QDropEvent release(place, Qt::CopyAction, &files, Qt::LeftButton, {});
  for (QEvent* event : std::initializer_list<QEvent*>{&enter, &move, &release})
    QApplication::sendEvent(window.windowHandle(), event);
  let_events_pass();
}

void User::pick(const QString& typed) {
  shown("picker");
  type(typed);
  press("Return");
}

void User::fill(const QString& property, const QString& text) {
  click(shown<QLineEdit>(property));
  press("Ctrl+A");
  type(text);
  press("Return");
}

void User::choose(const QString& property, const QString& choice) {
  click(shown<QComboBox>(property));
  type(choice);
  press("Return");
}

void User::choose_in_menu(const QString& entry) {
  auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
  ASSERT_NE(menu, nullptr);
  for (QAction* action : menu->actions()) {
    if (action->text() != entry) continue;
    QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(action).center());
    return let_events_pass();
  }
  FAIL() << "the menu has no " << entry.toStdString();
}

void User::when_a_dialog_opens(const std::function<bool(QWidget&)>& act) {
  auto* timer = new QTimer(&window);
  QObject::connect(timer, &QTimer::timeout, timer, [this, timer, act, turn = dialogs_expected_++] {
    QWidget* dialog = QApplication::activeModalWidget();
    if (dialog == nullptr || !dialog->isVisible() || turn != dialogs_answered_) return;
    timer->stop();
    timer->deleteLater();
    const QPointer<QWidget> alive = dialog;
    EXPECT_TRUE(act(*dialog));
    // A dialog that stayed would hang the test.
    if (alive && alive->isVisible()) ADD_FAILURE() << "the dialog did not take its answer";
    if (alive && alive->isVisible()) alive->close();
    ++dialogs_answered_;
  });
  timer->start(10);
}

void User::will_answer(const QString& button) {
  when_a_dialog_opens([button](QWidget& dialog) {
    for (QPushButton* each : dialog.findChildren<QPushButton*>()) {
      if (each->text() != button) continue;
      QTest::mouseClick(each, Qt::LeftButton);
      return true;
    }
    return false;
  });
}

void User::will_name(const std::filesystem::path& file) {
  when_a_dialog_opens([file](QWidget& dialog) {
    auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
    if (name == nullptr) return false;
    EXPECT_TRUE(QTest::qWaitForWindowActive(&dialog));
    name->selectAll();
    // Typed without a pause, each folder on the way would stay selected.
    QApplication::clipboard()->setText(file.c_str());
    QTest::keySequence(name, QKeySequence::Paste);
    if (QWidget* completions = QApplication::activePopupWidget()) QTest::keyClick(completions, Qt::Key_Escape);

    const auto* buttons = dialog.findChild<QDialogButtonBox*>();
    QPushButton* save = buttons->button(QDialogButtonBox::Save);
    QTest::mouseClick(save != nullptr ? save : buttons->button(QDialogButtonBox::Open), Qt::LeftButton);
    return true;
  });
}

QPoint User::title_of(const std::string& node) {
  const gui::CardItem* card = window.canvas().diagram().card_of(node);
  if (card == nullptr) throw std::runtime_error("the canvas shows no " + node);
  return window.canvas().mapFromScene(card->pos() + QPointF(50, 14));
}

QPoint User::socket_of(const std::string& node, const std::string& label, bool is_output) {
  if (const gui::CardItem* card = window.canvas().diagram().card_of(node, is_output)) {
    const std::vector<editing::Socket>& sockets = is_output ? card->card().outputs : card->card().inputs;
    const auto found = std::ranges::find(sockets, label, &editing::Socket::label);
    if (found != sockets.end())
      return window.canvas().mapFromScene(card->socket_point({is_output, static_cast<int>(found - sockets.begin())}));
  }
  throw std::runtime_error("the canvas shows no socket " + label + " on " + node);
}

QPoint User::output_of(const std::string& node, const std::string& label) { return socket_of(node, label, true); }

QPoint User::input_of(const std::string& node, const std::string& label) { return socket_of(node, label, false); }

std::string User::source_of(const std::string& node, int port) {
  const std::vector<std::optional<Wire>>& wires =
      revision().graph().nodes[revision().graph().by_address.at(node)].inputs;
  return port < std::ssize(wires) && wires[port]
             ? revision().graph().nodes[wires[port]->source].address + "." + wires[port]->block
             : "";
}

}  // namespace ganglion::test
