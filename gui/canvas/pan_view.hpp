// A view of the diagram that pans and zooms, with a minimap while some of it is out of sight.
#pragma once

#include <QGraphicsView>

#include "gui/canvas/diagram_scene.hpp"

namespace ganglion::gui {

class PanView : public QGraphicsView {
 public:
  PanView();
  ~PanView() override;
  PanView(const PanView&) = delete;
  PanView& operator=(const PanView&) = delete;

  DiagramScene& diagram() { return scene_; }
  double zoom() const { return transform().m11(); }
  QRectF visible_rect() const { return mapToScene(viewport()->rect()).boundingRect(); }

  // It stays fitted as the view is resized, until the user takes over.
  void fit();
  void keep_view() { stays_fitted_ = false; }
  void zoom_by(double factor, QPoint fixed);
  void pan_by(QPoint pixels);
  void bring_into_view(const QRectF& rect);
  // After cards have changed.
  void redraw_minimap();

 protected:
  // Each returns whether the event was for panning.
  bool start_panning(const QMouseEvent& event);
  bool go_on_panning(const QMouseEvent& event);
  bool stop_panning();

  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void keyReleaseEvent(QKeyEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void changeEvent(QEvent* event) override;
  void scrollContentsBy(int dx, int dy) override;
  void drawBackground(QPainter* painter, const QRectF& rect) override;

 private:
  class Minimap;
  void place_minimap();

  DiagramScene scene_;
  Minimap* minimap_;
  bool stays_fitted_ = true;
  bool is_space_down_ = false;
  std::optional<QPoint> pan_point_;
};

}  // namespace ganglion::gui
