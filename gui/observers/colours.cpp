#include "gui/observers/colours.hpp"

#include <cmath>

#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

enum class Colours { automatic, grey, heat, ocean, signs };

std::vector<QColor> stops_of(Colours colours) {
  switch (colours) {
    case Colours::heat: return {0x08040f, 0x56136b, 0xc03a4e, 0xf78f1e, 0xfcf7b8};
    case Colours::ocean: return {0x0b1633, 0x1c4f8c, 0x1f968b, 0x7ccf63, 0xf4ee6a};
    case Colours::signs:
      return theme().is_dark ? std::vector<QColor>{0x8cc4ff, 0x2f6cb8, 0x14161a, 0xc06a1e, 0xffc482}
                             : std::vector<QColor>{0x124a9e, 0x6ba4e6, 0xf4f4f4, 0xf0a058, 0xa84406};
    default: return {Qt::black, Qt::white};
  }
}

}  // namespace

std::vector<Property> with_colour_options(std::vector<Property> options) {
  using enum PropertyType;
  options.insert(
      options.end(),
      {{.name = "colours",
        .type = choice,
        .help = "auto is signed if a value is negative, and else grey",
        .fallback = "auto",
        .choices = {"auto", "grey", "heat", "ocean", "signed"}},
       {.name = "low", .type = number, .help = "the value at the start of the colours; by default the least"},
       {.name = "high", .type = number, .help = "the value at their end; by default the greatest"}});
  return options;
}

ColourScale::ColourScale(const Properties& options, std::span<const float> values) {
  for (const float value : values) {
    if (!std::isfinite(value)) continue;
    low_ = std::min<double>(low_, value);
    high_ = std::max<double>(high_, value);
  }
  auto colours = options.choice<Colours>("colours");
  if (colours == Colours::automatic) colours = low_ < 0 ? Colours::signs : Colours::grey;
  if (colours == Colours::signs) {
    high_ = std::max(high_, -low_);
    low_ = -high_;
  }
  if (options.has("low")) low_ = options.precise_number("low");
  if (options.has("high")) high_ = options.precise_number("high");
  if (high_ == low_)
    std::tie(low_, high_) =
        std::pair(colours == Colours::signs ? low_ - 1 : low_, high_ + std::max(1.0, std::abs(high_)));

  const std::vector<QColor> stops = stops_of(colours);
  for (std::size_t index = 0; index < table_.size(); ++index) {
    const double place = static_cast<double>(index * (stops.size() - 1)) / static_cast<double>(table_.size() - 1);
    const std::size_t before = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    table_[index] = mix(stops[before], stops[before + 1], place - static_cast<double>(before)).rgb();
  }
}

QRgb ColourScale::operator()(float value) const {
  constexpr QRgb not_a_number = 0xffff00ff;
  return std::isnan(value) ? not_a_number : table_[static_cast<std::size_t>(share(value) * 255)];
}

QRectF ColourScale::paint_legend(QPainter& painter, QRectF rect) const {
  const auto write = [&](double value) {
    const QString text = number_text(value, 3);
    painter.drawText(rect, Qt::AlignVCenter, text);
    rect.setLeft(rect.left() + painter.fontMetrics().horizontalAdvance(text) + 5);
  };
  painter.setPen(theme().faint);
  write(low_);
  const QRectF bar(rect.left(), rect.center().y() - 3, 48, 7);
  painter.drawImage(bar, QImage(reinterpret_cast<const uchar*>(table_.data()), static_cast<int>(table_.size()), 1,
                                QImage::Format_RGB32));
  rect.setLeft(bar.right() + 5);
  write(high_);
  return rect;
}

}  // namespace ganglion::gui
