#include "formats/logs/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"

namespace ganglion {
namespace {

constexpr std::array colours{"#1a6ae0", "#e8710a", "#188038", "#d93025", "#9334e6", "#12a4af", "#c2185b", "#8d6e00"};
constexpr std::size_t most_lines = 300;
constexpr double left = 84;
constexpr double right = 856;
constexpr double top = 48;
constexpr double bottom = 440;
constexpr double legend_top = 504;
constexpr double legend_pitch = 20;

std::string text_at(double x, double y, const char* attributes, const std::string& text) {
  std::string escaped;
  for (const char c : printable(text))
    escaped += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes, escaped);
}

std::string path(const std::string& moves, const char* colour, double width) {
  return fmt::format(
      R"(<path d="{}" fill="none" stroke="{}" stroke-width="{}" stroke-linejoin="round" stroke-linecap="round"/>)"
      "\n",
      moves, colour, width);
}

class Axis {
 public:
  Axis(const std::vector<double>& values, bool may_be_logarithmic, double start, double end)
      : start_(start), end_(end) {
    const auto [least, most] = values.empty() ? std::ranges::minmax_result<double>{0, 1} : std::ranges::minmax(values);
    is_logarithmic_ = may_be_logarithmic && least > 0 && most > 100 * least;
    const double margin = least == most ? std::max(std::abs(most), 1.0) / 2 : 0;
    const double rough = (scaled(most) - scaled(least) + 2 * margin) / 6;
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    pitch_ = std::max(is_logarithmic_ ? 1.0 : 0.0, decade * (rough > 5 * decade   ? 10
                                                             : rough > 2 * decade ? 5
                                                             : rough > decade     ? 2
                                                                                  : 1));
    first_ = std::floor((scaled(least) - margin) / pitch_);
    last_ = std::ceil((scaled(most) + margin) / pitch_);
  }

  // A value beyond the axis is drawn at its end.
  double place(double value) const {
    return at(std::clamp(value > 0 || !is_logarithmic_ ? scaled(value) / pitch_ : first_, first_, last_));
  }

  std::vector<std::pair<double, std::string>> ticks() const {
    std::vector<std::pair<double, std::string>> all;
    for (int index = 0; index <= last_ - first_; ++index) {
      const double value = (first_ + index) * pitch_;
      all.emplace_back(at(first_ + index), fmt::format("{:.7g}", is_logarithmic_ ? std::pow(10, value) : value + 0.0));
    }
    return all;
  }

 private:
  double scaled(double value) const { return is_logarithmic_ ? std::log10(value) : value; }
  double at(double tick) const { return start_ + (end_ - start_) * (tick - first_) / (last_ - first_); }

  double start_;
  double end_;
  bool is_logarithmic_;
  double pitch_;
  double first_;
  double last_;
};

}  // namespace

std::string chart_svg(const std::string& title, const std::string& x_title, const std::string& y_title,
                      const std::vector<ChartLine>& lines) {
  const std::size_t named = std::min(lines.size(), colours.size());
  std::vector<double> xs;
  std::vector<double> ys;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    for (const auto& [x, y] : lines[index].points) {
      xs.push_back(x);
      // A line that runs away must not flatten the best ones.
      if (std::isfinite(y) && index < named) ys.push_back(y);
    }
  }
  const Axis across(xs, false, left, right);
  const Axis up(ys, true, bottom, top);

  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="900" height="{0}" viewBox="0 0 900 {0}" font-family="sans-serif" font-size="13" fill="#202124">)"
      "\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n",
      legend_top + legend_pitch * static_cast<double>(named + 1));
  svg += text_at(left, 28, R"(font-size="16" font-weight="bold")", title) +
         text_at((left + right) / 2, bottom + 40, R"(text-anchor="middle")", x_title) +
         text_at(-(top + bottom) / 2, 18, R"x(text-anchor="middle" transform="rotate(-90)")x", y_title);
  for (const auto& [x, label] : across.ticks())
    svg += path(fmt::format("M{:.1f} {}V{}", x, top, bottom), "#eceef1", 1) +
           text_at(x, bottom + 18, R"(text-anchor="middle")", label);
  for (const auto& [y, label] : up.ticks())
    svg += path(fmt::format("M{} {:.1f}H{}", left, y, right), "#eceef1", 1) +
           text_at(left - 8, y + 4, R"(text-anchor="end")", label);

  for (std::size_t index = std::min(lines.size(), most_lines); index-- > 0;) {
    std::string moves;
    for (const auto& [x, y] : lines[index].points) {
      const std::string point = fmt::format("{:.1f} {:.1f}", across.place(x), up.place(y));
      if (std::isfinite(y)) moves += (moves.empty() ? "M" + point : "") + "L" + point;
    }
    if (!moves.empty()) svg += index < named ? path(moves, colours.at(index), 1.8) : path(moves, "#c4c8ce", 0.8);
  }
  for (std::size_t index = 0; index < std::min(lines.size(), named + 1); ++index) {
    const double y = legend_top + legend_pitch * static_cast<double>(index);
    svg += path(fmt::format("M{} {}h24", left, y - 4), index < named ? colours.at(index) : "#c4c8ce", 3) +
           text_at(left + 32, y, "", index < named ? lines[index].label : fmt::format("{} more", lines.size() - named));
  }
  return svg + "</svg>\n";
}

}  // namespace ganglion
