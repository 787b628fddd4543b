// A block as tiles of pixels: filters, feature maps, pictures, or one matrix.
#include <cmath>

#include "base/text.hpp"
#include "gui/observers/axes.hpp"
#include "gui/observers/colours.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

struct Tiling {
  std::int64_t height;
  std::int64_t width;
  std::int64_t channels;  // 3 for red, green and blue
  std::int64_t first;
  std::int64_t count;
  std::int64_t all;
  std::int64_t stride = 1;  // a huge tile is sampled

  std::int64_t size() const { return channels * height * width; }
  int rows() const { return static_cast<int>(ceil_div(height, stride)); }
  int columns() const { return static_cast<int>(ceil_div(width, stride)); }
  std::int64_t index(std::int64_t tile, int channel, int row, int column) const {
    return (first + tile) * size() + (channel * height + row * stride) * width + column * stride;
  }
};

const Block& shown_block(const Sight& sight) { return *sight.model->find_block(sight.observer.blocks[0]); }

// A row as long as some image of the model is taken for one, as a first layer's weights and a decoder's output are.
Shape tile_shape(const Sight& sight, const Shape& shape) {
  const std::int64_t all = element_count(shape);
  if (sight.options().has("tile")) {
    Shape tile = sight.options().sizes("tile");
    if (tile.size() == 1) tile.push_back(tile[0]);
    if (tile.size() == 2) tile.insert(tile.begin(), 1);
    if (tile.size() == 3 && (tile[0] == 1 || tile[0] == 3) && tile[1] * tile[2] <= all / tile[0]) return tile;
  }
  const auto as_tile = [](const Shape& images) { return Shape{images[1] == 3 ? 3 : 1, images[2], images[3]}; };
  const bool are_images = shape.size() == 4 && shown_block(sight).holds_images();
  if (are_images && shape[2] * shape[3] > 1) return as_tile(shape);
  if (shape.size() > 2 && !are_images) return {1, shape[shape.size() - 2], shape.back()};
  const std::int64_t rows = shape.size() > 1 ? shape[0] : 1;
  for (const Block& block : sight.model->blocks) {
    const Shape& other = block.shape;
    const bool is_picture =
        block.role == Role::output && block.holds_images() && other.size() == 4 && (other[1] == 1 || other[1] == 3);
    if (is_picture && block.size() / other[0] == all / rows) return as_tile(other);
  }
  return {1, rows, all / rows};
}

Tiling tiling_of(const Sight& sight, const Shape& shape, bool is_preview, bool is_single) {
  constexpr double most_pixels = 1 << 19;
  const Shape tile = tile_shape(sight, shape);
  Tiling tiling{.height = tile[1], .width = tile[2], .channels = tile[0]};
  tiling.all = element_count(shape) / tiling.size();
  tiling.first = std::min<std::int64_t>(sight.options().integer(is_single ? "copy" : "first"), tiling.all - 1);
  const bool is_maps =
      shape.size() == 4 && shown_block(sight).holds_images() && shape[1] > 3 && shown_block(sight).role == Role::output;
  const std::int64_t wanted = is_single                      ? 1
                              : sight.options().has("tiles") ? sight.options().integer("tiles")
                              : is_preview                   ? 8
                              : is_maps                      ? shape[1]
                                                             : 64;
  tiling.count = std::min(wanted, tiling.all - tiling.first);
  while (static_cast<double>(tiling.count) * tiling.rows() * tiling.columns() > most_pixels) ++tiling.stride;
  return tiling;
}

template <bool IsSingle>
live::ValueSpan shown_span(const Sight& sight, bool is_preview) {
  const Tiling tiling = tiling_of(sight, shown_block(sight).shape, is_preview, IsSingle);
  return {tiling.first * tiling.size(), (tiling.first + tiling.count) * tiling.size()};
}

std::vector<float> shown_values(const Array& values, const Tiling& tiling) {
  std::vector<float> shown;
  for (std::int64_t tile = 0; tile < tiling.count; ++tile) {
    for (int row = 0; row < tiling.rows(); ++row) {
      for (int column = 0; column < tiling.columns(); ++column) {
        for (int channel = 0; channel < tiling.channels; ++channel)
          shown.push_back(static_cast<float>(value_at(values, tiling.index(tile, channel, row, column))));
      }
    }
  }
  return shown;
}

// The grid in which the tiles come out largest. A lone matrix may be stretched, since its cells need not be square.
std::vector<QRectF> tile_places(const Tiling& tiling, const QRectF& room, bool may_stretch) {
  const double gap = tiling.count <= 36 && tiling.size() <= 100 ? 5 : 2;  // coarse tiles would run together
  const auto count = static_cast<double>(tiling.count);
  double scale = 0;
  int across = 1;
  for (int each = 1; each <= tiling.count; ++each) {
    const double fit = std::min(((room.width() + gap) / each - gap) / tiling.columns(),
                                ((room.height() + gap) / std::ceil(count / each) - gap) / tiling.rows());
    if (fit > scale) std::tie(scale, across) = std::pair(fit, each);
  }
  QSizeF size(std::max(1.0, std::floor(scale * tiling.columns())), std::max(1.0, std::floor(scale * tiling.rows())));
  if (may_stretch)
    size = QSizeF(tiling.columns(), tiling.rows()).operator*=(48).boundedTo(room.size()).expandedTo(size);
  const QPointF corner =
      (room.center() -
       QPointF(across * (size.width() + gap) - gap, std::ceil(count / across) * (size.height() + gap) - gap) / 2)
          .toPoint();
  std::vector<QRectF> places;
  for (int tile = 0; tile < tiling.count; ++tile) {
    const auto [row, column] = std::div(tile, across);
    places.emplace_back(corner + QPointF(column * (size.width() + gap), row * (size.height() + gap)), size);
  }
  return places;
}

QImage tile_image(const Tiling& tiling, const float* values, const ColourScale& colours) {
  QImage image(tiling.columns(), tiling.rows(), QImage::Format_RGB32);
  const auto level = [&](float value) { return std::isnan(value) ? 0 : qRound(255 * colours.share(value)); };
  for (QRgb& pixel : std::span(reinterpret_cast<QRgb*>(image.bits()), image.sizeInBytes() / sizeof(QRgb))) {
    pixel = tiling.channels == 1 ? colours(*values) : qRgb(level(values[0]), level(values[1]), level(values[2]));
    values += tiling.channels;
  }
  return image;
}

void paint_tile(QPainter& painter, const QRectF& place, const Tiling& tiling, const float* values,
                const ColourScale& colours) {
  const QImage image = tile_image(tiling, values, colours);
  // Whole pixels where they are large, and a blend where uneven ones would show.
  painter.setRenderHint(QPainter::SmoothPixmapTransform,
                        place.width() < 3 * image.width() && place.height() < 3 * image.height());
  painter.drawImage(place, image);
}

void paint_tiles(QPainter& painter, const Frame& frame, const Sight& sight, bool is_single) {
  const Array& values = *sight.values();
  const Tiling tiling = tiling_of(sight, values.shape, frame.is_preview, is_single);
  const std::vector<float> shown = shown_values(values, tiling);
  // A world's colours are meant as they are, so its scale does not follow what happens to be in view.
  const bool has_own_colours = shown_block(sight).is_picture && tiling.channels == 3;
  const ColourScale colours(sight.options(), has_own_colours ? std::vector{0.0F, 1.0F} : shown);
  QRectF room = frame.rect;
  const QRectF footer = frame.is_preview ? QRectF() : take_footer(room);
  const std::vector<QRectF> places = tile_places(tiling, room, values.shape.size() <= 2 && tiling.all == 1);

  // Zero is nearly the dark panel's colour, so tiles would run together.
  if (theme().is_dark && tiling.count > 1) {
    for (const QRectF& place : places)
      painter.fillRect(place.adjusted(-1, -1, 1, 1), mix(theme().panel, theme().faint, 0.4));
  }
  QString pointed;
  for (std::int64_t tile = 0; tile < tiling.count; ++tile) {
    const QRectF& place = places[tile];
    paint_tile(painter, place, tiling, &shown[tile * std::ssize(shown) / tiling.count], colours);
    if (!frame.cursor || !place.contains(*frame.cursor)) continue;
    const int row = std::min(tiling.rows() - 1,
                             static_cast<int>((frame.cursor->y() - place.top()) / place.height() * tiling.rows()));
    const int column = std::min(
        tiling.columns() - 1, static_cast<int>((frame.cursor->x() - place.left()) / place.width() * tiling.columns()));
    pointed = index_text(values.shape, tiling.index(tile, 0, row, column)) + " =";
    for (int channel = 0; channel < tiling.channels; ++channel)
      pointed += " " + number_text(value_at(values, tiling.index(tile, channel, row, column)), 6);
  }
  if (frame.is_preview) return;
  if (!pointed.isEmpty()) return paint_remark(painter, footer, pointed, true);
  const QString size = QString("%1×%2").arg(tiling.height).arg(tiling.width);
  const QString extent = tiling.all == 1 ? size
                         : is_single     ? QString("copy %1 of %2").arg(tiling.first).arg(tiling.all)
                         : tiling.count == tiling.all
                             ? QString("%1 tiles, %2").arg(tiling.all).arg(size)
                             : QString("%1 of %2, %3").arg(tiling.count).arg(qt(with_commas(tiling.all)), size);
  paint_remark(painter, is_single ? footer : colours.paint_legend(painter, footer), extent, false);
}

}  // namespace

bool holds_pictures(const Block& block) {
  return block.shape.size() == 4 && (block.shape[1] == 1 || block.shape[1] == 3);
}

QImage first_picture(const Array& pictures, const Properties& colour_options) {
  const Shape& shape = pictures.shape;
  const Tiling tiling{.height = shape[2], .width = shape[3], .channels = shape[1], .first = 0, .count = 1, .all = 1};
  const std::vector<float> shown = shown_values(pictures, tiling);
  return tile_image(tiling, shown.data(), {colour_options, tiling.channels == 3 ? std::vector{0.0F, 1.0F} : shown});
}

ObserverKind image_observer() {
  using enum PropertyType;
  return {.name = "image",
          .title = "Image",
          .options = with_colour_options(
              {{.name = "tile",
                .type = sizes,
                .help = "[height, width] of a tile, or [3, height, width] for colour",
                .least = 1},
               {.name = "first", .type = integer, .help = "the first tile, from 0", .fallback = "0", .least = 0},
               {.name = "tiles",
                .type = integer,
                .help = "how many to show; by default 64, or one sample's maps",
                .least = 1,
                .most = 4096}}),
          .suits = [](const Block& /*block*/, const Model& /*model*/) { return true; },
          .paint = [](QPainter& painter, const Frame& frame,
                      const Sight& sight) { paint_tiles(painter, frame, sight, false); },
          .csv = values_as_csv,
          .pictured = shown_span<false>};
}

ObserverKind picture_observer() {
  std::vector<Property> options = with_colour_options({{.name = "copy",
                                                        .type = PropertyType::integer,
                                                        .help = "which copy of the world, from 0",
                                                        .fallback = "0",
                                                        .least = 0}});
  options[1].fallback = "ocean";
  return {.name = "picture",
          .title = "Picture",
          .options = options,
          .suits = [](const Block& block, const Model& /*model*/) { return block.is_picture; },
          .paint = [](QPainter& painter, const Frame& frame,
                      const Sight& sight) { paint_tiles(painter, frame, sight, true); },
          .csv = values_as_csv,
          .pictured = shown_span<true>};
}

}  // namespace ganglion::gui
