#include "gui/observers/zoomable_chart.hpp"

#include <QApplication>
#include <QMouseEvent>
#include <cmath>

#include "gui/theme.hpp"

namespace ganglion::gui {
namespace {

// It stays as it is where it would get too short or too long for its ticks.
void set_axis(std::optional<Axis>& axis, Axis wanted) {
  if (wanted.is_count && wanted.low < 0) wanted = {0, wanted.high - wanted.low, false, true};
  const double least = wanted.is_count ? 4 : 1e-6 * std::max(std::abs(wanted.high), 1e-30);
  const double most = wanted.is_count ? 1e15 : 1e40;
  const double span = wanted.high - wanted.low;
  if (span >= least && span <= most && (!wanted.is_log || wanted.low > 1e-45)) axis = wanted;
}

}  // namespace

ZoomableChart::ZoomableChart(Paint paint) : paint_(paint) { setObjectName("chart"); }

void ZoomableChart::paint(QPainter& painter, const Frame& frame, const Sight& sight) {
  painter.setClipRect(frame.rect);
  painter.setFont(drawing_font(11));
  chart_ = paint_(painter, frame, sight, zoom_);
}

void ZoomableChart::wheelEvent(QWheelEvent* event) {
  if (!chart_) return;
  const QRectF& area = chart_->area();
  const QPointF place = event->position();
  const double factor = std::pow(0.8, event->angleDelta().y() / 120.0);
  const auto zoom = [&](std::optional<Axis>& axis, const Axis& painted, double share) {
    share = std::clamp(share, 0.0, 1.0);
    // Several turns may come between two paints.
    const Axis& now = axis && axis->is_log == painted.is_log ? *axis : painted;
    set_axis(axis, now.part(share - share * factor, share + (1 - share) * factor));
  };
  if (event->modifiers().testFlag(Qt::ControlModifier) || place.x() < area.left()) {
    zoom(zoom_.y, chart_->y_axis(), (area.bottom() - place.y()) / area.height());
  } else {
    zoom(zoom_.x, chart_->x_axis(), (place.x() - area.left()) / area.width());
  }
  update();
}

void ZoomableChart::mousePressEvent(QMouseEvent* event) {
  if (chart_ && event->button() == Qt::LeftButton) grabbed_.emplace(event->position(), *chart_);
}

void ZoomableChart::mouseMoveEvent(QMouseEvent* event) {
  PaintedObserver::mouseMoveEvent(event);
  if (!grabbed_) return;
  const auto& [start, chart] = *grabbed_;
  const QPointF way = event->position() - start;
  if (!zoom_.x && way.manhattanLength() < QApplication::startDragDistance()) return;
  const QPointF shift(-way.x() / chart.area().width(), way.y() / chart.area().height());
  set_axis(zoom_.x, chart.x_axis().part(shift.x(), 1 + shift.x()));
  if (zoom_.y) set_axis(zoom_.y, chart.y_axis().part(shift.y(), 1 + shift.y()));
}

void ZoomableChart::mouseReleaseEvent(QMouseEvent* /*event*/) { grabbed_.reset(); }

void ZoomableChart::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
  zoom_ = {};
  grabbed_.reset();
  update();
}

}  // namespace ganglion::gui
