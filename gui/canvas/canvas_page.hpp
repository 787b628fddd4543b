// The canvas with its breadcrumb, its actions and its notices.
#pragma once

#include <QBoxLayout>
#include <QLabel>
#include <QMenu>
#include <QTimer>

#include "gui/canvas/canvas.hpp"
#include "gui/canvas/instructions.hpp"

namespace ganglion::gui {

class CanvasPage : public QWidget {
 public:
  CanvasPage(Document& document, Session& session, Focus& focus);

  Canvas& canvas() { return *canvas_; }
  // With null for a separator.
  const QList<QAction*>& edit_actions() const { return edit_actions_; }
  const QList<QAction*>& view_actions() const { return view_actions_; }
  // Over the canvas, for some seconds.
  void show_notice(const QString& text, bool is_wrong);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  QAction* add_action(const QString& text, const QList<QKeySequence>& shortcuts, const std::function<void()>& act);
  void make_actions();
  void make_graph_actions();
  std::string subject_from_a_file() const;
  void follow_focus();
  void show_menu(QPoint place, bool is_on_something);
  void place_notice();
  void fit_bar();

  Document& document_;
  Focus& focus_;
  Canvas* canvas_;
  Instructions* instructions_;
  QBoxLayout* bar_;
  QBoxLayout* crumbs_;
  QList<QToolButton*> labelled_buttons_;
  QStringList shown_crumbs_;
  QLabel* notice_;
  QTimer notice_timer_;
  QList<QAction*> edit_actions_;
  QList<QAction*> view_actions_;
  QList<QAction*> on_nodes_;
  QList<QAction*> on_group_;
  QAction* add_ = nullptr;
  QAction* paste_ = nullptr;
  QAction* rename_ = nullptr;
  QAction* remove_ = nullptr;
  QAction* arrange_ = nullptr;
  QAction* fit_ = nullptr;
  QAction* leave_ = nullptr;
  QAction* find_ = nullptr;
  QAction* note_ = nullptr;
  QAction* unframe_ = nullptr;
  QAction* make_local_ = nullptr;
  QToolButton* make_local_button_ = nullptr;
};

}  // namespace ganglion::gui
