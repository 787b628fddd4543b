#pragma once

#include <QPointF>
#include <span>
#include <vector>

namespace ganglion::gui {

// Each row's place along the two directions in which the rows vary most. A row that is not finite gets NaN.
std::vector<QPointF> principal_components(std::span<const float> rows, std::size_t width);

}  // namespace ganglion::gui
