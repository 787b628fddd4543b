// A row for each value and a column for each step.
#include <fmt/format.h>

#include "base/text.hpp"
#include "formats/logs/csv.hpp"
#include "gui/observers/axes.hpp"
#include "gui/observers/colours.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

struct Raster {
  std::span<const float> rows;
  int stride;
  int height;
  int steps;
  std::int64_t first_step;

  std::span<const float> at(int step) const { return rows.subspan(step * stride, height); }
};

Raster raster_of(const Sight& sight) {
  const live::History& history = *sight.history(sight.observer.blocks[0]);
  const std::span<const float> rows = history.recent(sight.options().integer("last"));
  const auto steps = static_cast<int>(std::ssize(rows) / history.width());
  return {rows, history.width(), std::min(history.width(), sight.options().integer("values")), steps,
          history.last_step() - steps + 1};
}

void paint_raster(QPainter& painter, const Frame& frame, const Sight& sight) {
  const Raster raster = raster_of(sight);
  std::vector<float> shown;
  for (int step = 0; step < raster.steps; ++step) std::ranges::copy(raster.at(step), std::back_inserter(shown));
  const ColourScale colours(sight.options(), shown);
  QImage image(raster.steps, raster.height, QImage::Format_RGB32);
  for (int row = 0; row < raster.height; ++row) {
    auto* pixels = reinterpret_cast<QRgb*>(image.scanLine(row));
    for (int step = 0; step < raster.steps; ++step) pixels[step] = colours(raster.at(step)[row]);
  }

  QRectF room = frame.rect;
  const QRectF footer = take_footer(room);
  const auto first = static_cast<double>(raster.first_step);
  const Chart chart(painter, frame, room, {first - 0.5, first + raster.steps - 0.5, false, true},
                    {raster.height - 0.5, -0.5, false, true});
  const QRectF& area = chart.area();
  // Blending, so that a narrow chart drops no step.
  painter.drawImage(area, raster.steps > area.width() && area.width() >= 1
                              ? image.scaled(static_cast<int>(area.width()), raster.height, Qt::IgnoreAspectRatio,
                                             Qt::SmoothTransformation)
                              : image);
  if (!frame.cursor || !area.contains(*frame.cursor))
    return paint_remark(painter, colours.paint_legend(painter, footer),
                        qt(counted(raster.height, "value")) + " by step", false);
  const int step =
      std::min(raster.steps - 1, static_cast<int>((frame.cursor->x() - area.left()) / area.width() * raster.steps));
  const int row =
      std::min(raster.height - 1, static_cast<int>((frame.cursor->y() - area.top()) / area.height() * raster.height));
  paint_remark(painter, footer,
               qt(fmt::format("step {}: [{}] = ", with_commas(raster.first_step + step), row)) +
                   number_text(raster.at(step)[row], 6),
               true);
}

std::string raster_csv(const Sight& sight) {
  const Raster raster = raster_of(sight);
  std::string text = "step";
  for (int row = 0; row < raster.height; ++row)
    text += "," + csv_text(fmt::format("{}[{}]", sight.observer.blocks[0], row));
  for (int step = 0; step < raster.steps; ++step)
    text += fmt::format("\n{},{}", raster.first_step + step, fmt::join(raster.at(step), ","));
  return text + '\n';
}

}  // namespace

ObserverKind raster_observer() {
  using enum PropertyType;

  return {
      .name = "raster",
      .title = "Raster",
      .options = with_colour_options({{.name = "last",
                                       .type = integer,
                                       .help = "how many of the latest steps",
                                       .fallback = "200",
                                       .least = 2,
                                       .most = 512},
                                      {.name = "values",
                                       .type = integer,
                                       .help = "how many of the block's first values",
                                       .fallback = "64",
                                       .least = 1,
                                       .most = 128}}),
      .takes = Intake::every_step,
      .suits = [](const Block& block, const Model& /*model*/) { return is_floating(block.type) && block.size() > 1; },
      .paint = paint_raster,
      .csv = raster_csv};
}

}  // namespace ganglion::gui
