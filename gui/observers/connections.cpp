// The weights of a Synapses node, from its neurons down to its units across. A cell shows the mean over its pairs,
// connected or not, so that the smaller cells at the edges are no paler than the rest.
#include <fmt/format.h>

#include "base/text.hpp"
#include "gui/observers/axes.hpp"
#include "gui/observers/colours.hpp"
#include "gui/words.hpp"
#include "live/connection_picture.hpp"

namespace ganglion::gui {
namespace {

struct ConnectionCell {
  std::int64_t first_pre;
  std::int64_t last_pre;
  std::int64_t first_post;
  std::int64_t last_post;
  float mean;
};

live::ConnectionGrid grid_of(const Sight& sight) {
  return *live::connection_grid(*sight.model, *sight.model->find_block(sight.observer.blocks[0]));
}

// Row by row. There are none while the snapshot is still that of a project with other sizes.
std::vector<ConnectionCell> connection_cells(const Sight& sight) {
  const live::ConnectionGrid grid = grid_of(sight);
  std::vector<ConnectionCell> cells;
  if (sight.values()->shape != sight.model->find_block(sight.observer.blocks[0])->shape) return cells;
  for (std::int64_t pre = 0; pre < grid.neurons; pre += grid.neurons_of_a_row) {
    for (std::int64_t post = 0; post < grid.units; post += grid.units_of_a_column) {
      const std::int64_t neurons = std::min(grid.neurons_of_a_row, grid.neurons - pre);
      const std::int64_t units = std::min(grid.units_of_a_column, grid.units - post);
      const float sum = sight.values()->values<float>()[cells.size()];
      cells.push_back({pre, pre + neurons - 1, post, post + units - 1, sum / static_cast<float>(neurons * units)});
    }
  }
  return cells;
}

std::string range_text(std::int64_t first, std::int64_t last) {
  return first == last ? with_commas(first) : with_commas(first) + "–" + with_commas(last);
}

void paint_connections(QPainter& painter, const Frame& frame, const Sight& sight) {
  const live::ConnectionGrid grid = grid_of(sight);
  const std::vector<ConnectionCell> cells = connection_cells(sight);
  if (cells.empty()) return;
  std::vector<float> means;
  for (const ConnectionCell& cell : cells) means.push_back(cell.mean);
  const ColourScale colours(sight.options(), means);
  const Shape& shape = sight.values()->shape;
  QImage image(static_cast<int>(shape[1]), static_cast<int>(shape[0]), QImage::Format_RGB32);
  std::ranges::transform(means, reinterpret_cast<QRgb*>(image.bits()), std::cref(colours));

  QRectF room = frame.rect;
  const QRectF footer = frame.is_preview ? QRectF() : take_footer(room);
  const auto neurons = static_cast<double>(grid.neurons);
  const auto units = static_cast<double>(grid.units);
  const Chart chart(painter, frame, room, {-0.5, units - 0.5, false, true}, {neurons - 0.5, -0.5, false, true});
  const QRectF& area = chart.area();
  const QRectF shown(0, 0, units / static_cast<double>(grid.units_of_a_column),
                     neurons / static_cast<double>(grid.neurons_of_a_row));
  // Blending, so that a small chart drops no cell.
  const QSize size = image.size().boundedTo(area.size().toSize()).expandedTo({1, 1});
  painter.drawImage(
      area, image.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation),
      QRectF(0, 0, shown.width() * size.width() / image.width(), shown.height() * size.height() / image.height()));
  if (frame.is_preview) return;
  if (!frame.cursor || !area.contains(*frame.cursor))
    return paint_remark(painter, colours.paint_legend(painter, footer), "mean weight, pre down and post across", false);
  const auto row = static_cast<int>((frame.cursor->y() - area.top()) / area.height() * shown.height());
  const auto column = static_cast<int>((frame.cursor->x() - area.left()) / area.width() * shown.width());
  const ConnectionCell& cell =
      cells[std::min(row, image.height() - 1) * image.width() + std::min(column, image.width() - 1)];
  paint_remark(painter, footer,
               qt(fmt::format("{} to {}: ", range_text(cell.first_pre, cell.last_pre),
                              range_text(cell.first_post, cell.last_post))) +
                   number_text(cell.mean),
               true);
}

std::string connections_csv(const Sight& sight) {
  std::string text = "first_pre,last_pre,first_post,last_post,mean\n";
  for (const ConnectionCell& cell : connection_cells(sight))
    text += fmt::format("{},{},{},{},{}\n", cell.first_pre, cell.last_pre, cell.first_post, cell.last_post, cell.mean);
  return text;
}

}  // namespace

ObserverKind connections_observer() {
  return {
      .name = "connections",
      .title = "Connections",
      .options = with_colour_options({}),
      .suits = [](const Block& block, const Model& model) { return live::connection_grid(model, block).has_value(); },
      .paint = paint_connections,
      .csv = connections_csv};
}

}  // namespace ganglion::gui
