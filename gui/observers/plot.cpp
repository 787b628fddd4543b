// Values against time. A line follows the mean, and a band around it reaches every extreme.
#include <cmath>

#include "base/text.hpp"
#include "formats/logs/csv.hpp"
#include "gui/observers/axes.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

struct Sample {
  std::int64_t first_step;
  std::int64_t last_step;
  float least;
  float most;
  double mean;

  double middle() const { return static_cast<double>(first_step + last_step) / 2; }
};

struct Curve {
  std::string name;
  std::vector<Sample> samples;
  float latest;
};

std::vector<Sample> samples_of(const live::History& history, int curve, const Properties& options) {
  std::vector<Sample> samples;
  if (options.has("last")) {
    const std::span<const float> rows = history.recent(options.integer("last"));
    const std::int64_t count = std::ssize(rows) / history.width();
    for (std::int64_t row = 0; row < count; ++row) {
      const float value = rows[row * history.width() + curve];
      const std::int64_t step = history.last_step() - count + 1 + row;
      samples.push_back({step, step, value, value, value});
    }
    return samples;
  }
  for (std::int64_t index = 0; index < history.stretches(); ++index) {
    const live::History::Stretch& stretch = history.stretch(index, curve);
    const std::int64_t first = history.first_step() + index * history.stretch_length();
    const std::int64_t last = std::min(first + history.stretch_length() - 1, history.last_step());
    samples.push_back({first, last, stretch.least, stretch.most, stretch.sum / static_cast<double>(last - first + 1)});
  }
  return samples;
}

std::vector<Curve> curves_of(const Sight& sight) {
  std::vector<Curve> curves;
  const std::vector<std::string> labels = sight.observer.history_labels();
  auto label = labels.begin();
  for (const std::string& history_name : sight.observer.history_names()) {
    const std::string& name = *label++;
    const live::History* history = sight.history(history_name);
    for (int curve = 0; history != nullptr && curve < std::min(history->curves(), sight.options().integer("values"));
         ++curve) {
      curves.push_back({history->width() == 1 ? name : fmt::format("{}[{}]", name, curve),
                        samples_of(*history, curve, sight.options()), history->recent(1)[curve]});
    }
  }
  return curves;
}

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

std::pair<Axis, Axis> axes_of(const std::vector<Curve>& curves, const Properties& options) {
  Axis x{INFINITY, -INFINITY, false, true};
  Axis y{INFINITY, -INFINITY, options.boolean("log")};
  for (const Curve& curve : curves) {
    x.low = std::min(x.low, static_cast<double>(curve.samples.front().first_step - 1));
    x.high = std::max({x.high, x.low + 2, static_cast<double>(curve.samples.back().last_step)});
    for (const Sample& sample : curve.samples) {
      for (const double value : {sample.least, sample.most}) {
        if (std::isfinite(value) && (value > 0 || !y.is_log))
          y = {std::min(y.low, value), std::max(y.high, value), y.is_log};
      }
    }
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
  return {x, asked.low < asked.high && (asked.low > 0 || !y.is_log) ? asked : y};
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
      painter.fillRect(QRectF(left, chart.area().top(), width, chart.area().height()), with_alpha(theme().error, 0.25));
      is_joined = false;
      continue;
    }
    const QPointF point(chart.x(joined.middle()), chart.y(joined.mean / count));
    const double top = std::min(chart.y(joined.most), point.y());
    if (joined.first_step == joined.last_step && chart.x(1) - chart.x(0) > 1) {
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
  painter.drawLines(unsmoothed);
  painter.setPen(
      QPen(colour, lines.size() == 1 ? 7 : 1.4, Qt::SolidLine, lines.size() == 1 ? Qt::RoundCap : Qt::SquareCap));
  painter.drawLines(lines);
  painter.setRenderHint(QPainter::Antialiasing, false);
}

const Sample& sample_at(const Curve& curve, double step) {
  return *std::min(std::ranges::lower_bound(curve.samples, step, {}, &Sample::last_step), curve.samples.end() - 1);
}

// The entries have room for any value, so that the chart does not jump as they change.
std::vector<QRectF> legend_places(const QPainter& painter, const std::vector<Curve>& curves, const QRectF& rect) {
  std::vector<QRectF> places;
  QPointF next = rect.topLeft();
  for (const Curve& curve : curves) {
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

void paint_plot(QPainter& painter, const Frame& frame, const Sight& sight) {
  std::vector<Curve> curves = curves_of(sight);
  for (Curve& curve : curves) smooth(curve.samples, sight.options().precise_number("smoothing"));
  const std::vector<QRectF> places = legend_places(painter, curves, frame.rect);
  const auto [x, y] = axes_of(curves, sight.options());
  const Chart chart(painter, frame,
                    QRectF(QPointF(frame.rect.left(), places.back().bottom() + 2), frame.rect.bottomRight()), x, y);

  const bool is_pointed_at = frame.cursor && chart.area().contains(*frame.cursor);
  const double step = is_pointed_at ? chart.value_at_x(frame.cursor->x()) : 0;
  for (std::size_t index = 0; index < places.size(); ++index) {
    const Curve& curve = curves[index];
    paint_legend_entry(painter, places[index], theme().series(static_cast<int>(index)),
                       qt(frame.is_preview ? curve.name.substr(curve.name.find('.') + 1) : curve.name),
                       number_text(is_pointed_at ? sample_at(curve, step).mean : curve.latest));
  }
  painter.setClipRect(chart.area().adjusted(0, -1, 1, 1), Qt::IntersectClip);
  // Where every step is shown as it was, the band is the line itself, and a spike must not fade above its pixel's mean.
  const bool is_exact = sight.options().has("last") && sight.options().precise_number("smoothing") == 0;
  for (int index = 0; index < std::ssize(curves); ++index)
    paint_curve(painter, chart, curves[index], theme().series(index), is_exact ? 1 : 0.28);
  if (!is_pointed_at) return;
  painter.fillRect(QRectF(frame.cursor->x(), chart.area().top(), 1, chart.area().height()), theme().faint);
  paint_remark(painter, {chart.area().topLeft(), QSizeF(chart.area().width() - 4, line_height)},
               "step " + qt(with_commas(sample_at(curves[0], step).last_step)), true);
}

std::string plot_csv(const Sight& sight) {
  std::string text = "block,first_step,last_step,mean,least,most\n";
  for (const Curve& curve : curves_of(sight)) {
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
          .paint = paint_plot,
          .csv = plot_csv};
}

}  // namespace ganglion::gui
