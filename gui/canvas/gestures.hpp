// What a drag on the canvas does, from the press to the release. Points are in the scene.
#pragma once

#include <QPainter>
#include <memory>

#include "gui/canvas/canvas_edits.hpp"

namespace ganglion::gui {

struct CanvasParts {
  Document& document;
  Focus& focus;
  PanView& view;
  CanvasEdits& edits;
};

class Gesture {
 public:
  virtual ~Gesture() = default;
  virtual void move(QPointF point) = 0;
  // `has_moved` tells a drag from a click.
  virtual void finish(QPointF /*point*/, bool /*has_moved*/) {}
  virtual void paint(QPainter& /*painter*/) const {}
};

// Null if a press there starts none.
std::unique_ptr<Gesture> start_gesture(const CanvasParts& parts, const Hit& hit, QPointF point, bool extends_selection);

// How near to a socket the pointer must come.
double reach_at(double zoom);

}  // namespace ganglion::gui
