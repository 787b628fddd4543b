// Points in a plane: the rows of a block, coloured by a second block, or with `last` the path of two values.
#include <cmath>

#include "base/text.hpp"
#include "formats/logs/csv.hpp"
#include "gui/observers/axes.hpp"
#include "gui/observers/colours.hpp"
#include "gui/observers/projection.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

constexpr std::int64_t widest_projected_row = 4096;

struct Cloud {
  std::vector<QPointF> points;
  std::vector<float> labels;  // empty, or one for each point
  std::shared_ptr<const std::vector<std::string>> classes;
  std::int64_t last_step = 0;  // of a path
  QString remark;

  bool has_classes() const {
    return std::ranges::all_of(labels, [](float label) {
      return std::isnan(label) || (label >= 0 && label < 1000 && label == std::floor(label));
    });
  }
  std::string label_text(float label) const {
    const bool is_named = classes && label >= 0 && label < static_cast<float>(classes->size());
    return is_named ? (*classes)[static_cast<std::size_t>(label)] : fmt::format("{}", label);
  }
};

bool is_in_the_plane(QPointF point) { return std::isfinite(point.x()) && std::isfinite(point.y()); }

void complete_scatter(Observer& observer, const Model& model) {
  const Block& first = *model.find_block(observer.blocks.front());
  const Block& second = *model.find_block(observer.blocks.back());
  const bool has_two = observer.blocks.size() == 2;
  const std::int64_t width = first.size() / first.shape[0];
  // One row, or rows of one value, would make no cloud.
  if (!observer.options.has("last") && (first.shape[0] == 1 || width == 1))
    observer.options.set("last", std::int64_t{500}, false, 0);
  const bool is_path = observer.options.has("last");
  if (!observer.options.has("indices") && (is_path || width <= 2 || width > widest_projected_row))
    observer.options.set("indices", Shape{0, (is_path && has_two) || first.size() == 1 ? 0 : 1}, false, 0);
  if (!is_path && has_two && second.size() != first.shape[0])
    refuse("'{}' needs one label for each of the {}, or `last` for a path", observer.written[1],
           counted(first.shape[0], "point"));
  if (is_path && !is_floating(second.type)) refuse("this kind of observer cannot show '{}'", observer.written.back());
  if (!observer.options.has("indices")) return;
  const Shape& indices = observer.options.sizes("indices");
  if (indices.size() != 2) refuse("'indices' needs two numbers, for x and y");
  for (const int axis : {0, 1}) {
    const std::int64_t size = !is_path ? width : axis == 0 ? first.size() : second.size();
    if (indices[axis] < size) continue;
    refuse("{}'{}' has {}, so it has no index {}", is_path ? "" : "a row of ",
           is_path && axis == 1 ? observer.written.back() : observer.written.front(), counted(size, "value"),
           indices[axis]);
  }
}

// Of each block's two `indices`, the path takes the first block's first and the last block's second.
Cloud path_of(const Sight& sight) {
  const std::vector<std::string> names = sight.observer.history_names();
  const live::History* across = sight.history(names.front());
  const live::History* up = sight.history(names.back());
  if (across == nullptr || up == nullptr || across->last_step() != up->last_step()) return {};
  const std::int64_t steps = std::min({across->steps(), up->steps(), sight.options().long_integer("last")});
  const std::span<const float> xs = across->recent(steps);
  const std::span<const float> ys = up->recent(steps);
  const std::vector<std::string> labels = sight.observer.history_labels();
  Cloud path{.last_step = up->last_step(), .remark = qt(labels.front() + " across, " + labels.back() + " up")};
  for (std::size_t step = 0; step < xs.size(); ++step) path.points.emplace_back(xs[step], ys[step]);
  return path;
}

Cloud cloud_of(const Sight& sight, std::int64_t most_points) {
  if (sight.options().has("last")) return path_of(sight);
  const Block& block = *sight.model->find_block(sight.observer.blocks[0]);
  if (sight.values()->shape != block.shape) return {};  // the run is behind an edit
  const std::int64_t rows = block.shape[0];
  const std::int64_t width = block.size() / rows;
  const std::int64_t count = std::min(rows, most_points);
  const std::span<const float> values = sight.values()->values<float>().first(count * width);
  Cloud cloud{.remark = qt((count < rows ? with_commas(count) + " of " : "") + counted(rows, "row"))};
  if (sight.options().has("indices")) {
    const Shape& at = sight.options().sizes("indices");
    for (std::int64_t row = 0; row < count; ++row)
      cloud.points.emplace_back(values[row * width + at[0]], values[row * width + at[1]]);
    cloud.remark += QString(", values %1 and %2").arg(at[0]).arg(at[1]);
  } else {
    cloud.points = principal_components(values, width);
    cloud.remark += ", principal components";
  }
  const auto labels = sight.snapshot->blocks.find(sight.observer.blocks.back());
  if (sight.observer.blocks.size() < 2 || labels == sight.snapshot->blocks.end() ||
      element_count(labels->second.shape) != rows)
    return cloud;
  for (std::int64_t row = 0; row < count; ++row)
    cloud.labels.push_back(static_cast<float>(value_at(labels->second, row)));
  cloud.classes = sight.model->find_block(labels->first)->classes;
  return cloud;
}

Axis axis_around(const std::vector<QPointF>& points, qreal (QPointF::*coordinate)() const) {
  Axis axis{INFINITY, -INFINITY};
  for (const QPointF& point : points) {
    if (is_in_the_plane(point))
      axis = {std::min(axis.low, (point.*coordinate)()), std::max(axis.high, (point.*coordinate)())};
  }
  if (axis.low > axis.high) return {-1, 1};
  const double margin = axis.high > axis.low ? 0.05 * (axis.high - axis.low) : 1 + 0.1 * std::abs(axis.high);
  return {axis.low - margin, axis.high + margin};
}

// The theme has eight colours, and data often has ten classes or more.
QColor colour_of_class(float label) {
  if (std::isnan(label)) return theme().faint;
  const auto index = static_cast<int>(label);
  return index < 8 ? theme().series(index) : QColor::fromHsv((index - 8) * 97 % 360, 215, theme().is_dark ? 235 : 175);
}

// Takes as many lines off the top of `room` as it needs, up to three.
void paint_classes(QPainter& painter, QRectF& room, const Cloud& cloud) {
  std::set<float> labels;
  for (std::size_t label = 0; cloud.classes && label < cloud.classes->size(); ++label)
    labels.insert(static_cast<float>(label));
  std::ranges::copy_if(cloud.labels, std::inserter(labels, labels.end()),
                       [](float label) { return !std::isnan(label); });
  constexpr double pitch = line_height - 3;
  QPointF next = room.topLeft();
  for (const float label : labels) {
    const QString name = qt(cloud.label_text(label));
    const double width = painter.fontMetrics().horizontalAdvance(name) + 18;
    if (next.x() + width > room.right() && next.x() > room.left()) {
      if (next.y() >= room.top() + 2 * pitch) break;
      next = {room.left(), next.y() + pitch};
    }
    painter.fillRect(QRectF(next.x(), next.y() + pitch / 2 - 3, 7, 7), colour_of_class(label));
    painter.drawText(QRectF(next.x() + 10, next.y(), width, pitch), Qt::AlignVCenter, name);
    next.rx() += width;
  }
  room.setTop(next.y() + pitch);
}

// Older steps are fainter.
void paint_path(QPainter& painter, const std::vector<QPointF>& places) {
  for (std::size_t step = 1; step < places.size(); ++step) {
    if (!is_in_the_plane(places[step - 1]) || !is_in_the_plane(places[step])) continue;
    const double age = static_cast<double>(step + 1) / static_cast<double>(places.size());
    painter.setPen(QPen(mix(theme().panel, theme().series(0), 0.2 + 0.8 * std::ceil(8 * age) / 8), 1));
    painter.drawLine(places[step - 1], places[step]);
  }
  painter.setPen(QPen(theme().series(1), 7, Qt::SolidLine, Qt::RoundCap));
  if (!places.empty() && is_in_the_plane(places.back())) painter.drawPoint(places.back());
}

void paint_scatter(QPainter& painter, const Frame& frame, const Sight& sight) {
  constexpr std::int64_t most_points = 4096;
  const Cloud cloud = cloud_of(sight, most_points);
  const ColourScale scale(sight.options(), cloud.labels);
  const bool has_classes = cloud.has_classes();
  QRectF room = frame.rect;
  QRectF footer = take_footer(room);
  if (!cloud.labels.empty() && has_classes) paint_classes(painter, room, cloud);
  if (!has_classes) footer = scale.paint_legend(painter, footer);
  const Chart chart(painter, frame, room, axis_around(cloud.points, &QPointF::x),
                    axis_around(cloud.points, &QPointF::y));

  std::vector<QPointF> places;
  QString pointed;
  double nearest = 10;
  for (std::size_t index = 0; index < cloud.points.size(); ++index) {
    const QPointF point = cloud.points[index];
    places.push_back(is_in_the_plane(point) ? QPointF(chart.x(point.x()), chart.y(point.y())) : point);
    if (!frame.cursor || !is_in_the_plane(point) || QLineF(*frame.cursor, places.back()).length() >= nearest) continue;
    nearest = QLineF(*frame.cursor, places.back()).length();
    pointed = (cloud.labels.empty() ? "" : qt(cloud.label_text(cloud.labels[index])) + " at ") +
              number_text(point.x()) + ", " + number_text(point.y());
  }
  paint_remark(painter, footer, pointed.isEmpty() ? cloud.remark : pointed, !pointed.isEmpty());
  painter.setRenderHint(QPainter::Antialiasing);
  if (sight.options().has("last")) return paint_path(painter, places);
  const double radius = places.size() > 1000 ? 1.5 : 2.8;
  painter.setPen(Qt::NoPen);
  for (std::size_t index = 0; index < places.size(); ++index) {
    painter.setBrush(cloud.labels.empty() ? theme().series(0)
                     : has_classes        ? colour_of_class(cloud.labels[index])
                                          : QColor(scale(cloud.labels[index])));
    if (is_in_the_plane(places[index])) painter.drawEllipse(places[index], radius, radius);
  }
}

std::string scatter_csv(const Sight& sight) {
  const Cloud cloud = cloud_of(sight, largest_block);
  const bool is_path = sight.options().has("last");
  std::string text = fmt::format("{},x,y{}\n", is_path ? "step" : "row", cloud.labels.empty() ? "" : ",label");
  const std::int64_t first = is_path ? cloud.last_step + 1 - std::ssize(cloud.points) : 0;
  for (std::int64_t index = 0; index < std::ssize(cloud.points); ++index) {
    const QPointF point = cloud.points[index];
    text += fmt::format("{},{},{}", first + index, static_cast<float>(point.x()), static_cast<float>(point.y()));
    const std::string label = cloud.labels.empty() ? "" : cloud.label_text(cloud.labels[index]);
    text += (cloud.labels.empty() ? "" : "," + (cloud.classes ? csv_text(label) : label)) + "\n";
  }
  return text;
}

}  // namespace

ObserverKind scatter_observer() {
  using enum PropertyType;
  std::vector<Property> options = with_colour_options(
      {{.name = "last",
        .type = integer,
        .help = "draws the path of two values over this many steps, in place of the rows",
        .least = 2,
        .most = 4096},
       {.name = "indices",
        .type = sizes,
        .help = "the values for x and y, from 0; by default the first, or a wide row's principal components",
        .least = 0}});
  options[2].fallback = "ocean";
  return {.name = "scatter",
          .title = "Scatter plot",
          .options = options,
          .takes = Intake::points,
          .most_blocks = 2,
          .suits = [](const Block& block,
                      const Model& /*model*/) { return is_floating(block.type) && !block.shape.empty(); },
          .complete = complete_scatter,
          .paint = paint_scatter,
          .csv = scatter_csv};
}

}  // namespace ganglion::gui
