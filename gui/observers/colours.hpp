// From values to colours.
#pragma once

#include <QPainter>
#include <array>
#include <span>

#include "engine/project/property.hpp"

namespace ganglion::gui {

// The options `colours`, `low` and `high`, after the given ones.
std::vector<Property> with_colour_options(std::vector<Property> options);

class ColourScale {
 public:
  // What the options leave open is taken from the values.
  ColourScale(const Properties& options, std::span<const float> values);

  double share(float value) const { return std::clamp((value - low_) / (high_ - low_), 0.0, 1.0); }
  QRgb operator()(float value) const;

  // A bar between the two ends' values, at the left of `rect`. Returns what is left of it.
  QRectF paint_legend(QPainter& painter, QRectF rect) const;

 private:
  double low_ = 0;
  double high_ = 0;
  std::array<QRgb, 256> table_{};
};

}  // namespace ganglion::gui
