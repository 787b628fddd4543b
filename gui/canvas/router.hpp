// The ways of wires: a plain curve where that is clear, and else a lane that passes the cards.
#pragma once

#include <QPainterPath>
#include <optional>
#include <vector>

namespace ganglion::gui {

// From an output to an input.
QPainterPath plain_curve(QPointF from, QPointF to);

class Router {
 public:
  explicit Router(std::vector<QRectF> cards) : cards_(std::move(cards)) {}

  // A detour keeps `sag` below the straight line if it can, so that it crosses no wires of the sockets above.
  QPainterPath route(QPointF from, QPointF to, double sag);
  // A place on the path that is clear of cards and of earlier labels.
  std::optional<QRectF> place_label(const QPainterPath& path, QSizeF size);

 private:
  struct Lane {
    double left;
    double right;
    double y;
    QPointF source;  // wires from one source may share a lane
  };
  struct Post {
    double x;
    double top;
    double bottom;
    QPointF source;
  };
  QPainterPath route_between_rows(QPointF from, QPointF to);
  double take_lane(Lane wanted);
  double take_post(QPointF socket, double y, double side, QPointF source);

  std::vector<QRectF> cards_;
  std::vector<Lane> lanes_;
  std::vector<Post> posts_;
  std::vector<QRectF> labels_;
};

}  // namespace ganglion::gui
