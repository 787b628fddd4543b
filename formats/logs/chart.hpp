#pragma once

#include <string>
#include <vector>

namespace ganglion {

struct ChartLine {
  std::string label;
  std::vector<std::pair<double, double>> points;  // those that are not finite are left out
};

// An SVG file. The first lines get colours and a legend, and the rest are grey. The y axis is logarithmic where the
// values are positive and span over two decades.
std::string chart_svg(const std::string& title, const std::string& x_title, const std::string& y_title,
                      const std::vector<ChartLine>& lines);

}  // namespace ganglion
