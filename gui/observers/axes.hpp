// What charts share: scales, ticks and a line of text.
#pragma once

#include <QPainter>

#include "gui/observers/observer.hpp"

namespace ganglion::gui {

constexpr double line_height = 18;

struct Axis {
  double low;
  double high;
  bool is_log = false;
  bool is_count = false;  // of steps or values, so its ticks are whole

  double share(double value) const;
  double value_at(double share) const;
  // Between two shares of this one.
  Axis part(double from, double to) const { return {value_at(from), value_at(to), is_log, is_count}; }
};

class Chart {
 public:
  static constexpr double gap = 7;  // between the margin of labels and the area

  // For charts that stand above each other on one x axis.
  struct Stacking {
    double least_margin;
    bool labels_x;
  };

  // Draws the grid and the labels into `rect`, unless the frame is a preview.
  Chart(QPainter& painter, const Frame& frame, const QRectF& rect, Axis x, Axis y, Stacking stacking = {16, true});

  const QRectF& area() const { return area_; }
  const Axis& x_axis() const { return x_; }
  const Axis& y_axis() const { return y_; }
  double x(double value) const { return area_.left() + x_.share(value) * area_.width(); }
  double y(double value) const { return area_.bottom() - y_.share(value) * area_.height(); }
  double step_width() const { return area_.width() / (x_.high - x_.low); }
  double value_at_x(double position) const { return x_.value_at((position - area_.left()) / area_.width()); }

 private:
  Axis x_;
  Axis y_;
  QRectF area_;
};

// Takes a line off the bottom of `rect`, and returns it.
QRectF take_footer(QRectF& rect);

void paint_remark(QPainter& painter, const QRectF& line, const QString& text, bool is_strong);

}  // namespace ganglion::gui
