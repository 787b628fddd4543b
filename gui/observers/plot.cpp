// Values against time. A line follows the mean, and a band around it reaches every extreme.
#include <cmath>

#include "base/text.hpp"
#include "formats/logs/csv.hpp"
#include "gui/observers/plot_curves.hpp"
#include "gui/observers/zoomable_chart.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

using plot::Curve;
using plot::Sample;

// An exponential average, without the pull towards zero at its start.
void smooth(std::vector<Sample>& samples, double smoothing) {
  double sum = 0;
  double weight = 0;
  for (Sample& sample : samples) {
    if (!std::isfinite(sample.mean)) continue;
    sum = smoothing * sum + sample.mean;
    weight = smoothing * weight + 1;
    sample.mean = sum / weight;
  }
}

// One more stays on each side, for the line to come from.
void crop(std::vector<Sample>& samples, const Axis& steps) {
  const auto last = std::ranges::lower_bound(samples, steps.high, {}, &Sample::middle);
  if (last != samples.end()) samples.erase(last + 1, samples.end());
  const auto first = std::ranges::lower_bound(samples, steps.low, {}, &Sample::middle);
  if (first != samples.begin()) samples.erase(samples.begin(), first - 1);
}

std::pair<Axis, Axis> axes_of(const std::vector<Curve>& curves, const Properties& options, const Zoom& zoom) {
  Axis x{INFINITY, -INFINITY, false, true};
  Axis y = plot::values_in_view(curves, zoom.x, options.boolean("log"));
  for (const Curve& curve : curves) {
    x.low = std::min(x.low, static_cast<double>(curve.samples.front().first_step - 1));
    x.high = std::max({x.high, x.low + 2, static_cast<double>(curve.samples.back().last_step)});
  }
  if (y.low > y.high) y.low = y.high = 1;
  if (y.is_log) {
    const double margin = std::max(std::pow(y.high / y.low, 0.04), 1.02);
    y = {y.low / margin, y.high * margin, true};
  } else {
    const double margin = y.high > y.low ? 0.04 * (y.high - y.low) : y.high == 0 ? 1 : 0.1 * std::abs(y.high);
    y = {y.low - margin, y.high + margin};
  }
  const Axis asked{options.has("low") ? options.precise_number("low") : y.low,
                   options.has("high") ? options.precise_number("high") : y.high, y.is_log};
  if (zoom.y && zoom.y->is_log == y.is_log) return {zoom.x.value_or(x), *zoom.y};
  return {zoom.x.value_or(x), asked.low < asked.high && (asked.low > 0 || !y.is_log) ? asked : y};
}

// A pixel's column at a time, which bounds the cost.
void paint_curve(QPainter& painter, const Chart& chart, const Curve& curve, const QColor& colour, double band_alpha) {
  QList<QLineF> lines;
  QList<QLineF> unsmoothed;  // in place of the band, where steps are wider than pixels
  bool is_joined = false;
  for (auto first = curve.samples.begin(); first != curve.samples.end();) {
    const double left = std::round(chart.x(static_cast<double>(first->first_step - 1)));
    Sample joined = *first;
    int count = 1;
    for (++first; first != curve.samples.end() && chart.x(static_cast<double>(joined.last_step)) < left + 1;
         ++first, ++count)
      joined = {joined.first_step, first->last_step, std::min(joined.least, first->least),
                std::max(joined.most, first->most), joined.mean + first->mean};
    const double width = std::max(1.0, std::round(chart.x(static_cast<double>(joined.last_step))) - left);
    if (!std::isfinite(joined.mean)) {
      if (curve.time != Curve::Time::earlier)
        painter.fillRect(QRectF(left, chart.area().top(), width, chart.area().height()),
                         with_alpha(theme().error, 0.25));
      is_joined = false;
      continue;
    }
    const QPointF point(chart.x(joined.middle()), chart.y(joined.mean / count));
    const double top = std::min(chart.y(joined.most), point.y());
    if (joined.first_step == joined.last_step && chart.step_width() >= 1.5) {
      const QPointF raw(point.x(), chart.y(joined.most));
      unsmoothed.append({is_joined && !unsmoothed.isEmpty() ? unsmoothed.back().p2() : raw, raw});
    } else {
      painter.fillRect(QRectF(left, top, width, std::max(chart.y(joined.least), point.y()) - top),
                       with_alpha(colour, band_alpha));
    }
    lines.append({is_joined ? lines.back().p2() : point - QPointF(1, 0), point});
    is_joined = true;
  }
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(with_alpha(colour, 0.4), 1));
  if (band_alpha > 0) painter.drawLines(unsmoothed);
  painter.setPen(
      QPen(colour, lines.size() == 1 ? 7 : 1.4, Qt::SolidLine, lines.size() == 1 ? Qt::RoundCap : Qt::SquareCap));
  painter.drawLines(lines);
  painter.setRenderHint(QPainter::Antialiasing, false);
}

// Dots, which a dashed line joins.
void paint_validation(QPainter& painter, const Chart& chart, const Curve& curve, const QColor& colour) {
  QPolygonF points;
  for (const Sample& sample : curve.samples) {
    if (std::isfinite(sample.mean)) points.append({chart.x(sample.middle()), chart.y(sample.mean)});
  }
  const bool has_room_for_dots = static_cast<double>(points.size()) * 6 < chart.area().width();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(colour, 1.2, Qt::DashLine));
  painter.drawPolyline(points);
  painter.setPen(QPen(colour, 5, Qt::SolidLine, Qt::RoundCap));
  if (has_room_for_dots) painter.drawPoints(points);
  painter.setRenderHint(QPainter::Antialiasing, false);
}

QColor curve_colour(const Curve& curve) {
  const double strength = curve.time == Curve::Time::present ? 1 : curve.time == Curve::Time::earlier ? 0.8 : 0.35;
  return mix(theme().panel, theme().series(curve.colour), strength);
}

// The validation of an earlier run has that run's colour, which says enough.
bool is_in_legend(const Curve& curve) {
  return curve.time == Curve::Time::present || (curve.time == Curve::Time::earlier && !curve.is_validation);
}

const Sample& sample_at(const Curve& curve, double step) {
  return *std::min(std::ranges::lower_bound(curve.samples, step, {}, &Sample::last_step), curve.samples.end() - 1);
}

// The entries have room for any value, so that the chart does not jump as they change.
std::vector<QRectF> legend_places(const QPainter& painter, const std::vector<Curve>& curves, const QRectF& rect) {
  std::vector<QRectF> places;
  QPointF next = rect.topLeft();
  for (const Curve& curve : curves) {
    if (!is_in_legend(curve)) break;
    const double width =
        std::min<double>(rect.width(), painter.fontMetrics().horizontalAdvance(qt(curve.name) + " -0.000000") + 22);
    if (next.x() + width > rect.right() && !places.empty()) next = {rect.left(), next.y() + line_height - 2};
    if (next.y() > rect.top() + rect.height() / 3 && !places.empty()) break;
    places.emplace_back(next, QSizeF(width, line_height - 2));
    next.rx() += width;
  }
  return places;
}

void paint_legend_entry(QPainter& painter, QRectF place, const QColor& colour, const QString& name,
                        const QString& value) {
  painter.fillRect(QRectF(place.left(), place.center().y() - 1, 9, 3), colour);
  place.setLeft(place.left() + 13);
  const int room = static_cast<int>(place.width()) - painter.fontMetrics().horizontalAdvance(" " + value);
  const bool fits = painter.fontMetrics().horizontalAdvance(name) <= room;
  const QString shown = painter.fontMetrics().elidedText(fits ? name : name.section('/', -1), Qt::ElideLeft, room);
  painter.setPen(theme().faint);
  painter.drawText(place, Qt::AlignVCenter, shown);
  painter.setPen(theme().text);
  painter.drawText(place.adjusted(painter.fontMetrics().horizontalAdvance(shown + " "), 0, 8, 0), Qt::AlignVCenter,
                   value);
}

void paint_legend(QPainter& painter, const Frame& frame, const std::vector<Curve>& curves,
                  const std::vector<QRectF>& places, std::optional<double> step) {
  for (std::size_t index = 0; index < places.size(); ++index) {
    const Curve& curve = curves[index];
    const bool is_short = frame.is_preview && curve.time == Curve::Time::present;
    const bool has_ended =
        step && *step > static_cast<double>(curve.samples.back().last_step + 1) && !curve.is_validation;
    paint_legend_entry(painter, places[index], curve_colour(curve),
                       qt(is_short ? curve.name.substr(curve.name.find('.') + 1) : curve.name) +
                           (curve.time == Curve::Time::earlier ? ":" : ""),
                       has_ended ? "–" : number_text(step ? sample_at(curve, *step).mean : curve.latest));
  }
}

Chart paint_zoomed_plot(QPainter& painter, const Frame& frame, const Sight& sight, const Zoom& zoom) {
  std::vector<Curve> curves = plot::curves_of(sight, zoom.x);
  std::ranges::stable_partition(curves, is_in_legend);
  for (Curve& curve : curves) {
    if (!curve.is_validation) smooth(curve.samples, sight.options().precise_number("smoothing"));
    if (zoom.x) crop(curve.samples, *zoom.x);
  }
  const std::vector<QRectF> places = legend_places(painter, curves, frame.rect);
  const auto [x, y] = axes_of(curves, sight.options(), zoom);
  const double top = places.empty() ? frame.rect.top() + line_height : places.back().bottom() + 2;
  const Chart chart(painter, frame, QRectF(QPointF(frame.rect.left(), top), frame.rect.bottomRight()), x, y);

  const bool is_pointed_at = frame.cursor && chart.area().contains(*frame.cursor);
  const std::optional<double> step = is_pointed_at ? std::optional(chart.value_at_x(frame.cursor->x())) : std::nullopt;
  paint_legend(painter, frame, curves, places, step);
  painter.setClipRect(chart.area().adjusted(0, -1, 1, 1), Qt::IntersectClip);
  // Where every step is shown as it was, the band is the line itself, and a spike must not fade above its pixel's mean.
  const bool is_exact = sight.options().has("last") && sight.options().precise_number("smoothing") == 0;
  for (const Curve::Time time : {Curve::Time::ahead, Curve::Time::earlier, Curve::Time::present}) {
    const double band_alpha = time != Curve::Time::present ? 0 : is_exact ? 1 : 0.28;
    for (const Curve& curve : curves) {
      if (curve.time != time) continue;
      curve.is_validation ? paint_validation(painter, chart, curve, curve_colour(curve))
                          : paint_curve(painter, chart, curve, curve_colour(curve), band_alpha);
    }
  }
  const auto paint_upright = [&](double place, const QColor& colour) {
    painter.fillRect(QRectF(place, chart.area().top(), 1, chart.area().height()), colour);
  };
  if (sight.snapshot->timeline.shown != 0)
    paint_upright(std::round(chart.x(static_cast<double>(sight.snapshot->steps))), theme().warning);
  const QRectF line(chart.area().topLeft(), QSizeF(chart.area().width() - 4, line_height));
  if (!step) {
    if (zoom.x || zoom.y) paint_remark(painter, line, "double-click to see all", false);
    return chart;
  }
  paint_upright(frame.cursor->x(), theme().faint);
  const Sample& nearest = sample_at(curves[0], *step);
  const bool is_there =
      *step >= static_cast<double>(nearest.first_step - 1) && *step <= static_cast<double>(nearest.last_step);
  paint_remark(painter, line, "step " + qt(with_commas(is_there ? nearest.last_step : std::llround(*step))), true);
  return chart;
}

std::string plot_csv(const Sight& sight) {
  std::string text = "block,first_step,last_step,mean,least,most\n";
  for (const Curve& curve : plot::curves_of(sight)) {
    if (curve.time == Curve::Time::ahead) continue;
    for (const Sample& sample : curve.samples)
      text += fmt::format("{},{},{},{},{},{}\n", csv_text(curve.name), sample.first_step, sample.last_step,
                          static_cast<float>(sample.mean), sample.least, sample.most);
  }
  return text;
}

}  // namespace

ObserverKind plot_observer() {
  using enum PropertyType;
  return {.name = "plot",
          .title = "Time plot",
          .options = {{.name = "log", .type = boolean, .help = "whether the scale is logarithmic", .fallback = "false"},
                      {.name = "smoothing",
                       .type = number,
                       .help = "of the line; the band still shows every extreme",
                       .fallback = "0",
                       .least = 0,
                       .most = 1,
                       .excludes_most = true},
                      {.name = "last",
                       .type = integer,
                       .help = "shows only this many of the latest steps; by default all",
                       .least = 2,
                       .most = 4096},
                      {.name = "values",
                       .type = integer,
                       .help = "how many of each block's first values get a line",
                       .fallback = "4",
                       .least = 1,
                       .most = live::History::most_curves},
                      {.name = "indices",
                       .type = sizes,
                       .help = "which values get a line, from 0, in place of the first ones",
                       .least = 0},
                      {.name = "low", .type = number, .help = "the bottom of the scale; by default it fits the values"},
                      {.name = "high", .type = number, .help = "the top of the scale; by default it fits the values"}},
          .takes = Intake::every_step,
          .most_blocks = 8,
          .suits = [](const Block& block, const Model& /*model*/) { return is_floating(block.type); },
          .paint = [](QPainter& painter, const Frame& frame,
                      const Sight& sight) { paint_zoomed_plot(painter, frame, sight, {}); },
          .make_widget = []() -> ObserverWidget* { return new ZoomableChart(paint_zoomed_plot); },
          .csv = plot_csv};
}

}  // namespace ganglion::gui
