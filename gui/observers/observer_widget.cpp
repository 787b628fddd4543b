#include "gui/observers/observer_widget.hpp"

#include <QMouseEvent>

#include "gui/theme.hpp"

namespace ganglion::gui {

PaintedObserver::PaintedObserver() {
  setMouseTracking(true);
  setAttribute(Qt::WA_OpaquePaintEvent);
  setMinimumSize(140, 110);
}

void PaintedObserver::show_sight(const Sight& sight) {
  sight_ = sight;
  update();
}

void PaintedObserver::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().panel);
  if (sight_) paint(painter, {QRectF(rect()).adjusted(10, 2, -10, -6), false, cursor_}, *sight_);
}

void PaintedObserver::mouseMoveEvent(QMouseEvent* event) {
  cursor_ = event->position();
  update();
}

void PaintedObserver::leaveEvent(QEvent* /*event*/) {
  cursor_.reset();
  update();
}

}  // namespace ganglion::gui
