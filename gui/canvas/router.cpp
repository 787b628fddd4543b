#include "gui/canvas/router.hpp"

#include <algorithm>
#include <cmath>

namespace ganglion::gui {
namespace {

constexpr double clearance = 16;
constexpr double lane_width = 12;
constexpr double another_row = 150;
constexpr double room_for_heat = 12;  // the profiler's figures stand above a card

void curve_to(QPainterPath& path, QPointF to) {
  const QPointF from = path.currentPosition();
  const QPointF reach(
      to.x() >= from.x() ? std::max((to.x() - from.x()) / 2, std::min(20.0, std::abs(to.y() - from.y()))) : 60, 0);
  path.cubicTo(from + reach, to - reach, to);
}

// Straight lines with round corners.
QPainterPath path_through(const std::vector<QPointF>& points) {
  const auto toward = [](QPointF corner, QPointF other) {
    const double length = QLineF(corner, other).length();
    return length > 0 ? corner + (other - corner) * (std::min(14.0, length / 2) / length) : corner;
  };
  QPainterPath path(points.front());
  for (std::size_t index = 1; index + 1 < points.size(); ++index) {
    path.lineTo(toward(points[index], points[index - 1]));
    path.quadTo(points[index], toward(points[index], points[index + 1]));
  }
  path.lineTo(points.back());
  return path;
}

}  // namespace

QPainterPath plain_curve(QPointF from, QPointF to) {
  QPainterPath path(from);
  curve_to(path, to);
  return path;
}

QPainterPath Router::route(QPointF from, QPointF to, double sag) {
  if (to.x() < from.x() + 8) return route_between_rows(from, to);
  QPainterPath plain = plain_curve(from, to);
  QRectF between;
  bool is_blocked = false;
  for (const QRectF& card : cards_) {
    if (card.left() < from.x() + clearance || card.right() > to.x() - clearance) continue;
    between |= card;
    is_blocked = is_blocked || plain.intersects(card.adjusted(-6, -6, 6, 6));
  }
  if (!is_blocked) return plain;
  if (std::abs(to.y() - from.y()) > another_row) return route_between_rows(from, to);
  const double y = take_lane({between.left(), between.right(), (from.y() + to.y()) / 2 + sag, from});
  // Only cards at the heights that a bend passes keep it from taking its room.
  constexpr double bend = 110;
  double enter = std::max(between.left() - 8, std::min(from.x() + bend, between.center().x()));
  double leave = std::min(between.right() + 8, std::max(to.x() - bend, between.center().x()));
  for (const QRectF& card : cards_) {
    const auto is_passed = [&](double end) {
      return card.top() - 6 < std::max(end, y) && std::min(end, y) < card.bottom() + 6;
    };
    if (!between.contains(card)) continue;
    if (is_passed(from.y())) enter = std::min(enter, card.left() - 8);
    if (is_passed(to.y())) leave = std::max(leave, card.right() + 8);
  }
  QPainterPath path(from);
  curve_to(path, {enter, y});
  path.lineTo(leave, y);
  curve_to(path, to);
  return path;
}

QPainterPath Router::route_between_rows(QPointF from, QPointF to) {
  const bool goes_back = to.x() < from.x() + 8;
  // Just before the row that it goes to, so that a long wire runs down the side of the others.
  double wanted = to.y() - std::clamp((to.y() - from.y()) / 2, -another_row, another_row);
  for (const Lane& lane : lanes_) {
    if (lane.source == from && std::abs(lane.y - wanted) < another_row / 2) wanted = lane.y;
  }
  const double y =
      take_lane({goes_back ? to.x() : from.x() + clearance, goes_back ? from.x() : to.x() - clearance, wanted, from});
  const double down = take_post(from, y, 1, from);
  const double again = take_post(to, y, -1, from);
  return path_through({from, {down, from.y()}, {down, y}, {again, y}, {again, to.y()}, to});
}

// The nearest free place on one `side` of a socket, for a wire that goes up or down from there to the height `y`.
double Router::take_post(QPointF socket, double y, double side, QPointF source) {
  constexpr double nearest = 24;
  constexpr int tries = 14;
  Post post{socket.x() + side * nearest, std::min(socket.y(), y), std::max(socket.y(), y), source};
  for (int step = 0; step < tries; ++step) {
    const double x = socket.x() + side * (nearest + 10 * step);
    const QRectF line(x - 8, post.top, 16, post.bottom - post.top);
    if (std::ranges::any_of(cards_, [&](const QRectF& card) { return card.intersects(line); })) continue;
    const bool is_taken = std::ranges::any_of(posts_, [&](const Post& other) {
      return other.source != source && std::abs(other.x - x) < 8 && other.top < post.bottom && post.top < other.bottom;
    });
    if (is_taken) continue;
    post.x = x;
    break;
  }
  return posts_.emplace_back(post).x;
}

// The free height that is nearest to the wanted one.
double Router::take_lane(Lane wanted) {
  std::vector<std::pair<double, double>> taken;
  const auto lies_along = [&](double left, double right) { return left < wanted.right + 1 && wanted.left - 1 < right; };
  for (const QRectF& card : cards_) {
    if (lies_along(card.left(), card.right()))
      taken.emplace_back(card.top() - clearance - room_for_heat, card.bottom() + clearance);
  }
  for (const Lane& lane : lanes_) {
    if (lane.source != wanted.source && lies_along(lane.left, lane.right))
      taken.emplace_back(lane.y - lane_width, lane.y + lane_width);
  }
  double below = wanted.y;
  double above = wanted.y;
  std::ranges::sort(taken);
  for (const auto& [top, bottom] : taken) below = top < below && below < bottom ? bottom : below;
  std::ranges::sort(taken, std::greater{}, &std::pair<double, double>::second);
  for (const auto& [top, bottom] : taken) above = top < above && above < bottom ? top : above;
  wanted.y = wanted.y - above < below - wanted.y ? above : below;
  return lanes_.emplace_back(wanted).y;
}

std::optional<QRectF> Router::place_label(const QPainterPath& path, QSizeF size) {
  for (const double share : {0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8}) {
    QRectF rect({}, size);
    rect.moveCenter(path.pointAtPercent(share));
    const auto is_hit = [&](const QRectF& other) { return other.intersects(rect.adjusted(-3, -1, 3, 1)); };
    if (std::ranges::none_of(cards_, is_hit) && std::ranges::none_of(labels_, is_hit))
      return labels_.emplace_back(rect);
  }
  return std::nullopt;
}

}  // namespace ganglion::gui
