#include "runner/output/run_plot.hpp"

#include <algorithm>
#include <numeric>

namespace ganglion::runner {

void RunPlot::merge_neighbours() {
  for (std::vector<double>& sums : sums_) {
    for (std::size_t index = 0; index < sums.size() / 2; ++index) sums[index] = sums[2 * index] + sums[2 * index + 1];
    sums.resize(sums.size() / 2);
  }
  stretch_ *= 2;
}

void RunPlot::add(const Trace& trace) {
  constexpr std::int64_t most_stretches = 400;
  if (steps_ == 0) first_step_ = trace.first_step - 1;
  for (std::int64_t row = 0; row < trace.steps; ++row, ++steps_) {
    if (steps_ == most_stretches * stretch_) merge_neighbours();
    for (std::size_t block = 0; block < sums_.size(); ++block) {
      const std::int64_t width = trace.blocks[block].shape[1];
      const std::span<const float> values = trace.blocks[block].values<float>().subspan(row * width, width);
      if (steps_ % stretch_ == 0) sums_[block].push_back(0);
      sums_[block].back() += std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(width);
    }
  }
}

void RunPlot::add(const Validation& validation) {
  for (const Score& score : validation.scores) {
    if (score.address == best_ || std::ranges::count(tracked_, score.address) > 0)
      validated_[score.address].emplace_back(static_cast<double>(validation.step), score.value);
  }
}

std::string RunPlot::svg(const std::string& title) const {
  std::vector<ChartLine> lines;
  for (std::size_t block = 0; block < sums_.size(); ++block) {
    ChartLine& line = lines.emplace_back(ChartLine{tracked_[block], {}});
    std::int64_t done = 0;
    for (const double sum : sums_[block]) {
      const std::int64_t length = std::min(stretch_, steps_ - done);
      done += length;
      line.points.emplace_back(static_cast<double>(first_step_ + done), sum / static_cast<double>(length));
    }
  }
  for (const auto& [address, points] : validated_) lines.push_back({"validation " + address, points});
  return chart_svg(title, "step", "", lines);
}

}  // namespace ganglion::runner
