#pragma once

#include <QWidget>

#include "gui/observers/observer.hpp"

namespace ganglion::gui {

class Session;

class ObserverWidget : public QWidget {
 public:
  virtual void show_sight(const Sight& sight) = 0;

  // For a kind that acts on the run.
  virtual void attach(Session& /*session*/) {}
};

// For every kind that paints, and for a sight that is blank.
class PaintedObserver : public ObserverWidget {
 public:
  PaintedObserver();
  void show_sight(const Sight& sight) override;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  virtual void paint(QPainter& painter, const Frame& frame, const Sight& sight) { paint_sight(painter, frame, sight); }

 private:
  std::optional<Sight> sight_;
  std::optional<QPointF> cursor_;
};

}  // namespace ganglion::gui
