#include "gui/sweep/sweep_curves.hpp"

#include <cmath>

#include "gui/observers/axes.hpp"
#include "gui/theme.hpp"

namespace ganglion::gui {
namespace {

// Logarithmic where the curves span decades, as those of losses do.
Axis axis_for_curves(const Standings& standings) {
  Axis axis{INFINITY, -INFINITY};
  for (const Standings::Row& row : standings.rows) {
    for (const QPointF& point : row.curve) axis = {std::min(axis.low, point.y()), std::max(axis.high, point.y())};
  }
  if (axis.low > 0 && axis.high > 30 * axis.low) return {axis.low / 1.2, axis.high * 1.2, true};
  const double margin = axis.high > axis.low ? 0.04 * (axis.high - axis.low) : 1 + 0.1 * std::abs(axis.high);
  return {axis.low - margin, axis.high + margin};
}

}  // namespace

SweepCurves::SweepCurves(const Standings& standings) : standings_(standings) { setMinimumSize(300, 150); }

void SweepCurves::choose(int row) {
  chosen_ = row;
  update();
}

void SweepCurves::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().panel);
  painter.setFont(drawing_font(11));
  painter.setPen(theme().faint);
  const std::vector<Standings::Row>& rows = standings_.rows;
  if (std::ranges::all_of(rows, [](const Standings::Row& row) { return row.curve.empty(); })) {
    painter.setFont(drawing_font(13));
    return painter.drawText(rect(), Qt::AlignCenter, "The curves of the best settings appear here");
  }
  painter.drawText(QRectF(0, 0, width(), line_height), Qt::AlignVCenter, standings_.block + " during training");
  const Chart chart(painter, {rect()}, QRectF(rect()).adjusted(0, line_height, 0, 0),
                    {0, static_cast<double>(std::max<std::int64_t>(2, standings_.steps)), false, true},
                    axis_for_curves(standings_));
  painter.setRenderHint(QPainter::Antialiasing);
  for (int row = static_cast<int>(rows.size()) - 1; row >= 0; --row) {
    QPolygonF line;
    for (const QPointF& point : rows[row].curve) line.append({chart.x(point.x()), chart.y(point.y())});
    painter.setPen(QPen(theme().series(row), row == chosen_ ? 2.6 : 1.2));
    painter.drawPolyline(line);
  }
}

}  // namespace ganglion::gui
