// The states that the run can go back to, on a slider, and the actions that concern its past.
#pragma once

#include <QAbstractSlider>
#include <QLabel>
#include <QToolBar>

#include "gui/session.hpp"

namespace ganglion::gui {

// A notch for each state. The marked ones, before a change, stand out.
class TimelineSlider : public QAbstractSlider {
 public:
  TimelineSlider();
  void show_states(const std::vector<live::Moment>& moments, int last_place);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;

 private:
  double x_of(int place) const;
  int place_at(double x) const;

  std::vector<live::Moment> moments_;
};

class TimelineBar : public QToolBar {
 public:
  TimelineBar(Document& document, Session& session);

  // With null for a separator.
  const QList<QAction*>& menu_actions() const { return menu_actions_; }

 private:
  const live::Timeline& timeline() const { return session_.snapshot()->timeline; }
  void make_actions();
  void go_to_place(int place);
  void show_validation_settings();
  void refresh();

  Document& document_;
  Session& session_;
  QList<QAction*> menu_actions_;
  QAction* undo_ = nullptr;
  QAction* take_best_ = nullptr;
  QAction* drop_ = nullptr;
  QWidget* drop_button_ = nullptr;
  QAction* saved_ = nullptr;
  TimelineSlider* slider_ = new TimelineSlider;
  QLabel* where_ = new QLabel;
};

}  // namespace ganglion::gui
