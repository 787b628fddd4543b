// Small parts that several panels are made of.
#pragma once

#include <QBoxLayout>
#include <QDockWidget>
#include <QScrollArea>
#include <QToolButton>
#include <functional>

#include "gui/icons.hpp"

namespace ganglion::gui {

QToolButton* small_button(Icon which, const QString& tip);
QToolButton* button_for(QAction* action, Qt::ToolButtonStyle style = Qt::ToolButtonIconOnly);

// Its tip names its shortcut.
QAction* make_action(QObject* owner, const QString& text, const QList<QKeySequence>& shortcuts,
                     const std::function<void()>& act);

// Gives the widget the panels' background and a layout.
QBoxLayout* lay_out_panel(QWidget& widget, QBoxLayout::Direction direction, const QMargins& margins, int spacing);

QScrollArea* upright_scroll_area();
// It deletes itself when it closes.
QMenu* make_popup_menu(QWidget* parent);

// One line that gives way where there is no room.
class ElidedLabel : public QWidget {
 public:
  explicit ElidedLabel(QString text, bool is_strong = false);
  void set_text(QString text);
  QSize sizeHint() const override;

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QString text_;
};

// Later, since the signal that asks for this may come from one of them.
void discard(QWidget* widget);
// Before it goes: losing the focus would make a field in it commit its text.
void silence(QWidget& widget);
// Makes the field that has the focus commit its text, before a shortcut saves or runs the project.
void commit_typing();
// For a field's events. It keeps the keys for undo and redo while the field has typing to undo or redo, and else leaves
// them to the project's history. Returns whether the event was the question of who gets such a key.
bool settle_undo_key(QEvent& event, bool can_undo, bool can_redo);
bool is_redo_key(const QKeyEvent& key);
void clear_layout(QLayout& layout);

// A flat title, by which the dock can be dragged. Returns its layout, for buttons.
QBoxLayout* give_title_bar(QDockWidget& dock, const QString& title);

// Keeps it on the screen.
void show_popup(QWidget& popup, QPoint corner);

}  // namespace ganglion::gui
