#include "gui/observers/axes.hpp"

#include <cmath>

#include "base/text.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

using Ticks = std::vector<std::pair<double, QString>>;

double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

// Counts are written out, as in the run bar, since only that suits every range that a run or a zoom reaches.
QString tick_text(const Axis& axis, double value, int digits) {
  return axis.is_count ? qt(with_commas(std::llround(value))) : number_text(value, digits);
}

Ticks log_ticks(const Axis& axis, double most) {
  const double decades = std::log10(axis.high / axis.low);
  const auto stride = static_cast<int>(std::ceil(decades / most));
  Ticks ticks;
  for (auto power = static_cast<int>(std::floor(std::log10(axis.low))); power <= std::log10(axis.high); ++power) {
    for (const int factor : {1, 2, 5}) {
      const double value = factor * std::pow(10, power);
      if (value >= axis.low && value <= axis.high && power % stride == 0 && (factor == 1 || decades * 3 <= most))
        ticks.emplace_back(value, number_text(value));
    }
  }
  return ticks;
}

Ticks ticks_of(const Axis& axis, double most) {
  most = std::max(most, 2.0);
  const auto [low, high] = std::minmax(axis.low, axis.high);
  if (axis.is_log && high > 6 * low) return log_ticks(axis, most);
  const double step = round_step(std::max((high - low) / most, axis.is_count ? 1 : 0.0));
  const int digits = std::clamp(static_cast<int>(std::log10(std::max(-low, high) / step)) + 2, 4, 15);
  Ticks ticks;
  for (int index = 0; index <= most + 1; ++index) {
    const double value = (std::ceil(low / step) + index) * step;
    if (value <= high) ticks.emplace_back(value, tick_text(axis, value, digits));
  }
  return ticks;
}

}  // namespace

double Axis::share(double value) const {
  const double exact =
      is_log ? std::log(std::max(value, 1e-300) / low) / std::log(high / low) : (value - low) / (high - low);
  return std::clamp(exact, -100.0, 100.0);
}

double Axis::value_at(double share) const {
  return is_log ? low * std::pow(high / low, share) : low + share * (high - low);
}

Chart::Chart(QPainter& painter, const Frame& frame, const QRectF& rect, Axis x, Axis y, Stacking stacking)
    : x_(x), y_(y), area_(rect) {
  if (frame.is_preview) return;
  area_.adjust(0, 6, -4, stacking.labels_x ? -line_height : 0);
  const Ticks rows = ticks_of(y_, area_.height() / 28);
  const QFontMetricsF metrics(painter.font());
  double margin = stacking.least_margin;
  for (const auto& [value, label] : rows) margin = std::max(margin, metrics.horizontalAdvance(label));
  area_.setLeft(std::round(rect.left() + margin + gap));

  const QColor grid = mix(theme().panel, theme().border, 0.55);
  painter.setPen(theme().faint);
  for (const auto& [value, label] : rows) {
    painter.fillRect(QRectF(area_.left(), std::round(this->y(value)), area_.width(), 1), grid);
    painter.drawText(QRectF(rect.left(), this->y(value) - 8, margin + 1, 16), Qt::AlignRight | Qt::AlignVCenter, label);
  }
  const QString widest = tick_text(x_, x_.high, 12).left(x_.is_count ? 15 : 6);
  for (const auto& [value, label] : ticks_of(x_, area_.width() / (metrics.horizontalAdvance(widest) + 28))) {
    painter.fillRect(QRectF(std::round(this->x(value)), area_.top(), 1, area_.height() + 3), grid);
    if (!stacking.labels_x) continue;
    const double width = metrics.horizontalAdvance(label);
    painter.drawText(QPointF(std::min(this->x(value) - width / 2, rect.right() - width), area_.bottom() + 15), label);
  }
}

QRectF take_footer(QRectF& rect) {
  rect.setBottom(rect.bottom() - line_height - 2);
  return {rect.left(), rect.bottom() + 2, rect.width(), line_height};
}

void paint_remark(QPainter& painter, const QRectF& line, const QString& text, bool is_strong) {
  painter.setPen(is_strong ? theme().text : theme().faint);
  // Half a number would mislead, so whole parts go.
  QStringList parts = text.split(", ");
  const auto fits = [&] { return painter.fontMetrics().horizontalAdvance(parts.join(", ")) <= line.width(); };
  while (!is_strong && !parts.isEmpty() && !fits()) parts.removeFirst();
  painter.drawText(
      line, Qt::AlignRight | Qt::AlignVCenter,
      painter.fontMetrics().elidedText(parts.join(", "), Qt::ElideLeft, static_cast<int>(line.width()) + 1));
}

}  // namespace ganglion::gui
