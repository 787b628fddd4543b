// Power iteration, since only two directions are needed, and anew for each frame.
#include "gui/observers/projection.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace ganglion::gui {
namespace {

using Direction = std::vector<double>;

double dot(const Direction& a, const Direction& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

void add_to(Direction& sum, double factor, const Direction& more) {
  for (std::size_t index = 0; index < sum.size(); ++index) sum[index] += factor * more[index];
}

// Zero if the rows do not vary. It starts from the same vector each time, so that it seldom flips between frames.
Direction leading_direction(const std::vector<Direction>& rows, std::size_t width) {
  constexpr int most_rounds = 100;
  Direction direction(width);
  for (std::size_t index = 0; index < width; ++index) direction[index] = std::cos(2.4 * static_cast<double>(index));
  for (int round = 0; round < most_rounds; ++round) {
    Direction next(width);
    for (const Direction& row : rows) add_to(next, dot(row, direction), row);
    const double length = std::sqrt(dot(next, next));
    if (length == 0) return next;
    for (double& value : next) value /= length;
    if (std::abs(dot(next, direction) - 1) < 1e-9) return next;
    direction = std::move(next);
  }
  return direction;
}

}  // namespace

std::vector<QPointF> principal_components(std::span<const float> rows, std::size_t width) {
  const std::size_t count = rows.size() / width;
  const auto row_at = [&](std::size_t row) { return Direction(&rows[row * width], &rows[row * width] + width); };
  const auto is_sound = [](const Direction& row) { return std::isfinite(dot(row, row)); };
  // Rows from all over the block tell the directions well enough.
  constexpr std::size_t most_fitted_values = 1 << 16;
  const std::size_t stride = 1 + count / std::max<std::size_t>(64, most_fitted_values / width);
  std::vector<Direction> fitted;
  for (std::size_t row = 0; row < count; row += stride) {
    if (Direction values = row_at(row); is_sound(values)) fitted.push_back(std::move(values));
  }
  Direction sum(width);
  for (const Direction& row : fitted) add_to(sum, 1, row);
  const double share = 1 / std::max(1.0, static_cast<double>(fitted.size()));
  for (Direction& row : fitted) add_to(row, -share, sum);
  std::array<Direction, 2> axes;
  axes[0] = leading_direction(fitted, width);
  for (Direction& row : fitted) add_to(row, -dot(row, axes[0]), axes[0]);
  axes[1] = leading_direction(fitted, width);
  add_to(axes[1], -dot(axes[1], axes[0]), axes[0]);  // rows on a line leave only rounding, which may point along it

  std::vector<QPointF> points;
  for (std::size_t row = 0; row < count; ++row) {
    Direction values = row_at(row);
    add_to(values, -share, sum);
    points.push_back(is_sound(values) ? QPointF(dot(values, axes[0]), dot(values, axes[1])) : QPointF(NAN, NAN));
  }
  return points;
}

}  // namespace ganglion::gui
