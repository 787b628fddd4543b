// Icons are drawn, so that they are sharp at any scale and follow the theme.
#pragma once

#include <QIcon>
#include <QRectF>

namespace ganglion::gui {

enum class Icon {
  run,
  pause,
  step,
  step_task,
  reset,
  evaluate,
  add,
  undo,
  redo,
  fit,
  arrange,
  search,
  eye,
  pin,
  more,
  close,
  folder,
  tick,
  down,
  problem,
  dot,
  profile,
  logo
};

// A checked button gets it in the accent colour.
QIcon icon(Icon which, const QColor& (*colour)() = nullptr);

void draw_icon(QPainter& painter, Icon which, const QRectF& rect, const QColor& colour);

}  // namespace ganglion::gui
