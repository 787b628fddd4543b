// A chart that the wheel zooms and a drag pans.
#pragma once

#include "gui/observers/axes.hpp"
#include "gui/observers/observer_widget.hpp"

namespace ganglion::gui {

// An axis that is left out fits what is in view.
struct Zoom {
  std::optional<Axis> x;
  std::optional<Axis> y;
};

class ZoomableChart : public PaintedObserver {
 public:
  using Paint = Chart (*)(QPainter& painter, const Frame& frame, const Sight& sight, const Zoom& zoom);

  explicit ZoomableChart(Paint paint);
  const Zoom& zoom() const { return zoom_; }

 protected:
  void paint(QPainter& painter, const Frame& frame, const Sight& sight) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;

 private:
  Paint paint_;
  Zoom zoom_;
  std::optional<Chart> chart_;                        // as it was last painted
  std::optional<std::pair<QPointF, Chart>> grabbed_;  // where, and as it was then
};

}  // namespace ganglion::gui
