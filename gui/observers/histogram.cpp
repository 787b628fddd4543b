#include <cmath>

#include "base/text.hpp"
#include "gui/observers/axes.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

struct Histogram {
  double low = INFINITY;
  double high = -INFINITY;
  std::vector<std::int64_t> counts;
  double mean = 0;
  double deviation = 0;
  std::int64_t not_finite = 0;

  double edge(std::size_t bin) const {
    return low + (high - low) * static_cast<double>(bin) / static_cast<double>(counts.size());
  }
  std::size_t bin_of(double value) const {
    return std::min(counts.size() - 1, static_cast<std::size_t>(std::max(0.0, value - low) / (high - low) *
                                                                static_cast<double>(counts.size())));
  }
};

Histogram histogram_of(const Sight& sight) {
  const std::span<const float> values = sight.values()->values<float>();
  Histogram h{.counts = std::vector<std::int64_t>(sight.options().integer("bins"))};
  for (const double value : values) {
    if (std::isfinite(value)) {
      h.low = std::min(h.low, value);
      h.high = std::max(h.high, value);
      h.mean += value;
    } else {
      ++h.not_finite;
    }
  }
  const auto count = static_cast<double>(std::max<std::int64_t>(1, std::ssize(values) - h.not_finite));
  h.mean /= count;
  if (h.low >= h.high)
    std::tie(h.low, h.high) = std::pair(h.mean - 0.5 - std::abs(h.mean) / 10, h.mean + 0.5 + std::abs(h.mean) / 10);
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    ++h.counts[h.bin_of(value)];
    h.deviation += (value - h.mean) * (value - h.mean);
  }
  h.deviation = std::sqrt(h.deviation / count);
  return h;
}

void paint(QPainter& painter, const Frame& frame, const Sight& sight) {
  const Histogram h = histogram_of(sight);
  const bool is_log = sight.options().boolean("log");
  QRectF room = frame.rect;
  const QRectF footer = take_footer(room);
  const Chart chart(painter, frame, room, {h.low, h.high},
                    {is_log ? 0.5 : 0,
                     1.05 * static_cast<double>(std::max<std::int64_t>(1, std::ranges::max(h.counts))), is_log, true});
  const bool is_pointed_at = frame.cursor && chart.area().contains(*frame.cursor);
  const std::size_t pointed = is_pointed_at ? h.bin_of(chart.value_at_x(frame.cursor->x())) : h.counts.size();
  for (std::size_t bin = 0; bin < h.counts.size(); ++bin) {
    if (h.counts[bin] == 0) continue;
    const double left = std::round(chart.x(h.edge(bin)));
    const double width = std::round(chart.x(h.edge(bin + 1))) - left;
    const double top = std::min(chart.y(static_cast<double>(h.counts[bin])), chart.area().bottom() - 1);
    painter.fillRect(QRectF(left, top, std::max(1.0, width > 3 ? width - 1 : width), chart.area().bottom() - top),
                     theme().series(bin == pointed ? 1 : 0));
  }
  if (is_pointed_at)
    return paint_remark(painter, footer,
                        QString("%1 from %2 to %3")
                            .arg(qt(counted(h.counts[pointed], "value")), number_text(h.edge(pointed), 3),
                                 number_text(h.edge(pointed + 1), 3)),
                        true);
  paint_remark(painter, footer,
               QString("mean %1, deviation %2").arg(number_text(h.mean, 3), number_text(h.deviation, 3)) +
                   (h.not_finite > 0 ? qt(", " + with_commas(h.not_finite) + " not finite") : ""),
               false);
}

std::string csv(const Sight& sight) {
  const Histogram h = histogram_of(sight);
  std::string text = "from,to,count\n";
  for (std::size_t bin = 0; bin < h.counts.size(); ++bin)
    text += fmt::format("{},{},{}\n", h.edge(bin), h.edge(bin + 1), h.counts[bin]);
  return text;
}

}  // namespace

ObserverKind histogram_observer() {
  using enum PropertyType;
  return {
      .name = "histogram",
      .title = "Histogram",
      .options =
          {{.name = "bins", .type = integer, .help = "the number of bars", .fallback = "40", .least = 2, .most = 1000},
           {.name = "log", .type = boolean, .help = "whether the counts' scale is logarithmic", .fallback = "false"}},
      .suits = [](const Block& block, const Model& /*model*/) { return is_floating(block.type) && block.size() > 1; },
      .paint = paint,
      .csv = csv};
}

}  // namespace ganglion::gui
