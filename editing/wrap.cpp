#include "editing/wrap.hpp"

#include <algorithm>
#include <cmath>

namespace ganglion::editing {
namespace {

constexpr double widest_row = 2200;  // it is still readable in a small window
constexpr double view_aspect = 1.4;
constexpr double band_gap = 70;
constexpr double lane_gap = 12;

double up_to_grid(double value) { return 10 * std::ceil(value / 10); }

// The first column of each row, and then the count. Rows should be full, and end where few wires are cut.
std::vector<int> row_starts(const std::vector<Column>& columns, int across) {
  const auto count = static_cast<int>(columns.size());
  std::vector<double> cost(count + 1, INFINITY);
  std::vector<int> start(count + 1);
  cost[0] = 0;
  for (int end = 1; end <= count; ++end) {
    const double cut = end == count ? 0 : columns[end].wires + (columns[end].is_framed ? 50 : 0);
    for (int begin = std::max(0, end - across); begin < end; ++begin) {
      const double slack = end == count ? 0 : 1 - static_cast<double>(end - begin) / across;
      const double total = cost[begin] + cut + 16 * slack * slack;
      if (total >= cost[end]) continue;
      cost[end] = total;
      start[end] = begin;
    }
  }
  std::vector<int> starts{count};
  while (starts.back() > 0) starts.push_back(start[starts.back()]);
  std::ranges::reverse(starts);
  return starts;
}

struct Wrapping {
  std::vector<ColumnPlace> places;
  double width = 0;
  double height = 0;

  // Of the view that would hold it.
  double extent() const { return std::max(width, height * view_aspect); }
};

Wrapping in_rows(const std::vector<Column>& columns, const std::vector<int>& starts, double column_gap) {
  std::vector<double> widths;
  for (std::size_t row = 0; row + 1 < starts.size(); ++row) {
    widths.resize(std::max<std::size_t>(widths.size(), starts[row + 1] - starts[row]));
    for (int index = starts[row]; index < starts[row + 1]; ++index)
      widths[index - starts[row]] = std::max(widths[index - starts[row]], columns[index].width);
  }
  Wrapping result;
  for (std::size_t row = 0; row + 1 < starts.size(); ++row) {
    double highest = INFINITY;
    for (int index = starts[row]; index < starts[row + 1]; ++index) highest = std::min(highest, columns[index].top);
    const double top =
        row == 0 ? 0 : up_to_grid(result.height + band_gap + lane_gap * columns[starts[row]].wires) - highest;
    double left = 0;
    for (int index = starts[row]; index < starts[row + 1]; ++index) {
      result.places.push_back({left, top});
      result.width = std::max(result.width, left + columns[index].width);
      result.height = std::max(result.height, top + columns[index].bottom);
      left = up_to_grid(left + widths[index - starts[row]] + column_gap);
    }
  }
  return result;
}

}  // namespace

std::vector<ColumnPlace> wrap_columns(const std::vector<Column>& columns, double column_gap) {
  const auto count = static_cast<int>(columns.size());
  Wrapping best = in_rows(columns, {0, count}, column_gap);
  if (best.width <= widest_row) return best.places;
  double area = 0;
  for (const Column& column : columns) area += (column.width + column_gap) * (column.bottom - column.top + band_gap);
  const double width = std::max(std::sqrt(area * view_aspect), widest_row * 0.7);
  const auto guess = static_cast<int>(count * width / best.width);
  // One row is easier to follow, so more must gain something.
  double extent = 0.8 * best.extent();
  for (int across = std::max(2, guess - 1); across <= guess + 2; ++across) {
    Wrapping other = in_rows(columns, row_starts(columns, across), column_gap);
    if (other.extent() >= extent) continue;
    extent = other.extent();
    best = std::move(other);
  }
  return best.places;
}

}  // namespace ganglion::editing
