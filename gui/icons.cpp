#include "gui/icons.hpp"

#include <QIconEngine>
#include <QPainter>
#include <QPainterPath>

#include "gui/theme.hpp"

namespace ganglion::gui {
namespace {

// On a grid of 16 by 16.
struct Drawing {
  QPainterPath lines;
  QPainterPath areas;

  Drawing& line(const QList<QPointF>& points) {
    lines.addPolygon(points);
    return *this;
  }
  Drawing& area(const QList<QPointF>& points) {
    areas.addPolygon(points);
    areas.closeSubpath();
    return *this;
  }
  Drawing& dot(double x, double y, double radius) {
    areas.addEllipse({x, y}, radius, radius);
    return *this;
  }
  Drawing& arc(const QRectF& circle, double from, double sweep) {
    lines.arcMoveTo(circle, from);
    lines.arcTo(circle, from, sweep);
    return *this;
  }
};

Drawing drawing_of(Icon which) {
  Drawing d;
  switch (which) {
    case Icon::run: return d.area({{4.5, 3}, {13, 8}, {4.5, 13}});
    case Icon::pause: return d.area({{4, 3}, {6, 3}, {6, 13}, {4, 13}}).area({{10, 3}, {12, 3}, {12, 13}, {10, 13}});
    case Icon::step: return d.area({{3.5, 3.5}, {9.5, 8}, {3.5, 12.5}}).line({{12.5, 3}, {12.5, 13}});
    case Icon::step_task: return d.line({{8, 2}, {8, 9}}).line({{4.5, 6}, {8, 9.5}, {11.5, 6}}).dot(8, 13.3, 1);
    case Icon::reset: return d.arc({3, 3, 10.5, 10.5}, 150, -310).line({{2.8, 2.5}, {3.2, 6}, {6.7, 5.8}});
    case Icon::evaluate: return d.arc({2, 2, 12, 12}, 0, 360).line({{5.3, 8.2}, {7.3, 10.2}, {10.7, 6}});
    case Icon::add: return d.line({{8, 3}, {8, 13}}).line({{3, 8}, {13, 8}});
    case Icon::undo:
      return d.line({{5.5, 3}, {2.5, 6}, {5.5, 9}})
          .line({{2.5, 6}, {10, 6}})
          .arc({6.5, 6, 7, 7}, 90, -180)
          .line({{10, 13}, {7, 13}});
    case Icon::redo:
      return d.line({{10.5, 3}, {13.5, 6}, {10.5, 9}})
          .line({{13.5, 6}, {6, 6}})
          .arc({2.5, 6, 7, 7}, 90, 180)
          .line({{6, 13}, {9, 13}});
    case Icon::fit:
      return d.line({{2.5, 6}, {2.5, 2.5}, {6, 2.5}})
          .line({{10, 2.5}, {13.5, 2.5}, {13.5, 6}})
          .line({{13.5, 10}, {13.5, 13.5}, {10, 13.5}})
          .line({{6, 13.5}, {2.5, 13.5}, {2.5, 10}});
    case Icon::arrange:
      return d.dot(3, 8, 1.3)
          .dot(13, 3.5, 1.3)
          .dot(13, 12.5, 1.3)
          .line({{3, 8}, {8, 8}})
          .line({{13, 3.5}, {8, 3.5}, {8, 12.5}, {13, 12.5}});
    case Icon::search: return d.arc({2.5, 2.5, 8.5, 8.5}, 0, 360).line({{10, 10}, {13.5, 13.5}});
    case Icon::eye: return d.arc({0.5, 3.8, 15, 15}, 26, 128).arc({0.5, -2.8, 15, 15}, 206, 128).dot(8, 8, 1.2);
    case Icon::pin:
      return d.line({{5, 2.5}, {11, 2.5}})
          .line({{6, 2.5}, {6, 7}, {4, 10}, {12, 10}, {10, 7}, {10, 2.5}})
          .line({{8, 10}, {8, 14}});
    case Icon::more: return d.dot(3.5, 8, 0.5).dot(8, 8, 0.5).dot(12.5, 8, 0.5);
    case Icon::close: return d.line({{4.5, 4.5}, {11.5, 11.5}}).line({{11.5, 4.5}, {4.5, 11.5}});
    case Icon::folder: return d.line({{2, 3.5}, {6, 3.5}, {7.5, 5.5}, {14, 5.5}, {14, 12.5}, {2, 12.5}, {2, 3.5}});
    case Icon::tick: return d.line({{4, 8.3}, {7, 11.2}, {12, 5}});
    case Icon::down: return d.line({{4, 6}, {8, 10}, {12, 6}});
    case Icon::problem: return d.arc({2, 2, 12, 12}, 0, 360).line({{8, 5}, {8, 8.3}}).dot(8, 11, 0.1);
    case Icon::dot: return d.dot(8, 8, 1.2);
    case Icon::profile:
      return d.arc({2.5, 3.5, 11, 11}, 0, 360).line({{8, 9}, {10.2, 6.6}}).line({{6.3, 1.3}, {9.7, 1.3}});
    case Icon::logo: break;
  }
  return d.dot(7.5, 8, 2.2)
      .dot(2, 3, 0.8)
      .dot(2, 13, 0.8)
      .dot(14, 8, 0.8)
      .line({{2, 3}, {7.5, 8}, {2, 13}})
      .line({{7.5, 8}, {14, 8}});
}

class DrawnIcon : public QIconEngine {
 public:
  DrawnIcon(Icon which, const QColor& (*colour)()) : which_(which), colour_(colour) {}

  QIconEngine* clone() const override { return new DrawnIcon(which_, colour_); }

  void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
    const QColor colour = state == QIcon::On ? theme().accent : colour_ != nullptr ? colour_() : theme().text;
    draw_icon(*painter, which_, rect, mode == QIcon::Disabled ? with_alpha(colour, 0.35) : colour);
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    QPixmap result(size);
    result.fill(Qt::transparent);
    QPainter painter(&result);
    paint(&painter, result.rect(), mode, state);
    return result;
  }

 private:
  Icon which_;
  const QColor& (*colour_)();
};

}  // namespace

QIcon icon(Icon which, const QColor& (*colour)()) { return QIcon(new DrawnIcon(which, colour)); }

void draw_icon(QPainter& painter, Icon which, const QRectF& rect, const QColor& colour) {
  const Drawing drawing = drawing_of(which);
  const double side = std::min(rect.width(), rect.height());
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.translate(rect.center() - QPointF(side, side) / 2);
  painter.scale(side / 16, side / 16);
  painter.setPen(QPen(colour, 1.5, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  painter.setBrush(Qt::NoBrush);
  painter.drawPath(drawing.lines);
  painter.setBrush(colour);
  painter.drawPath(drawing.areas);
  painter.restore();
}

}  // namespace ganglion::gui
