// A bar for each value of one row, such as the probability of each class.
#include <cmath>

#include "base/text.hpp"
#include "gui/observers/observer.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

constexpr int most_bars = 64;

void require_class_names(Observer& observer, const Model& model) {
  if (observer.blocks.size() < 2) return;
  const auto& classes = model.find_block(observer.blocks[1])->classes;
  const std::int64_t bars = model.find_block(observer.blocks[0])->shape.back();
  if (!classes || std::ssize(*classes) != bars)
    refuse("'{}' does not have the names of {} classes, one for each bar", observer.written[1], bars);
}

void paint_bars(QPainter& painter, const Frame& frame, const Sight& sight) {
  const Block& block = *sight.model->find_block(sight.observer.blocks[0]);
  if (sight.values()->shape != block.shape) return;  // the run is behind an edit
  const std::int64_t count = block.shape.back();
  const std::int64_t row = std::min<std::int64_t>(sight.options().integer("row"), block.size() / count - 1);
  const std::span<const float> values = sight.values()->values<float>().subspan(row * count, count);
  const auto classes =
      sight.observer.blocks.size() > 1 ? sight.model->find_block(sight.observer.blocks[1])->classes : nullptr;
  const auto name_of = [&](int bar) { return classes ? qt((*classes)[bar]) : QString::number(bar); };
  double low = 0;
  double high = 0;
  double margin = 0;
  for (int bar = 0; bar < count; ++bar) {
    if (std::isfinite(values[bar])) low = std::min<double>(low, values[bar]);
    if (std::isfinite(values[bar])) high = std::max<double>(high, values[bar]);
    margin = std::max<double>(margin, painter.fontMetrics().horizontalAdvance(name_of(bar)) + 1);
  }
  if (sight.options().has("high")) high = std::max(0.0, sight.options().precise_number("high"));
  margin = std::min(margin, frame.rect.width() / 3);
  const double pitch = std::min(28.0, frame.rect.height() / static_cast<double>(count));
  const double left = frame.rect.left() + margin + 8;
  const double width = frame.rect.right() - 54 - left;
  const auto x = [&](double value) {
    return left + width * (std::clamp(value, low, high) - low) / std::max(high - low, 1e-30);
  };
  const auto largest = std::ranges::max_element(values) - values.begin();
  for (int bar = 0; bar < count; ++bar) {
    const double top = frame.rect.center().y() + (bar - static_cast<double>(count) / 2) * pitch;
    const double value = std::isnan(values[bar]) ? 0 : values[bar];
    painter.fillRect(
        QRectF(std::min(x(0), x(value)), top + pitch * 0.15, std::max(1.0, std::abs(x(value) - x(0))), pitch * 0.7),
        theme().series(bar == largest ? 1 : 0));
    if (pitch < 11) continue;
    painter.setPen(bar == largest ? theme().text : theme().faint);
    painter.drawText(QRectF(frame.rect.left(), top, margin, pitch), Qt::AlignRight | Qt::AlignVCenter,
                     painter.fontMetrics().elidedText(name_of(bar), Qt::ElideRight, static_cast<int>(margin)));
    painter.drawText(QRectF(left + width, top, 54, pitch), Qt::AlignRight | Qt::AlignVCenter,
                     number_text(values[bar], 2));
  }
}

}  // namespace

ObserverKind bars_observer() {
  using enum PropertyType;
  return {.name = "bars",
          .title = "Bars",
          .options = {{.name = "row", .type = integer, .help = "which row, from 0", .fallback = "0", .least = 0},
                      {.name = "high", .type = number, .help = "the value of a full bar; by default the greatest"}},
          .most_blocks = 2,
          .suits =
              [](const Block& block, const Model& /*model*/) {
                return is_floating(block.type) && !block.shape.empty() && block.shape.back() > 1 &&
                       block.shape.back() <= most_bars;
              },
          .complete = require_class_names,
          .paint = paint_bars,
          .csv = values_as_csv};
}

}  // namespace ganglion::gui
