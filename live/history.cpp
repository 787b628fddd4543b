#include "live/history.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace ganglion::live {
namespace {

constexpr std::int64_t most_stretches = 1024;

void include(History::Stretch& stretch, const History::Stretch& more) {
  stretch = {std::min(stretch.least, more.least), std::max(stretch.most, more.most), stretch.sum + more.sum};
}

// In several lanes, so that the additions need not wait for each other.
History::Stretch summary_of(const float* values, std::int64_t count, int stride) {
  constexpr History::Stretch nothing{INFINITY, -INFINITY, 0};
  std::array lanes{nothing, nothing, nothing, nothing};
  for (; count >= std::ssize(lanes); count -= std::ssize(lanes)) {
    for (History::Stretch& lane : lanes) {
      include(lane, {*values, *values, *values});
      values += stride;
    }
  }
  for (std::int64_t step = 0; step < count; ++step)
    include(lanes[0], {values[step * stride], values[step * stride], values[step * stride]});
  for (std::size_t lane = 1; lane < lanes.size(); ++lane) include(lanes[0], lanes[lane]);
  return lanes[0];
}

}  // namespace

void History::add(std::int64_t first_step, std::span<const float> rows, int width) {
  if (width != width_ || first_step != last_step() + 1) {
    *this = {};
    width_ = width;
    first_step_ = first_step;
  }
  const std::span<const float> newest = rows.last(std::min(rows.size(), recent_capacity()));
  if (recent_.size() + newest.size() > 2 * recent_capacity())
    recent_.erase(recent_.begin(), recent_.end() - recent_capacity());
  recent_.insert(recent_.end(), newest.begin(), newest.end());

  while (!rows.empty()) {
    if (steps_ == most_stretches * stretch_length_) join_stretches();
    const std::int64_t filled = steps_ % stretch_length_;
    if (filled == 0) stretches_.insert(stretches_.end(), curves(), {INFINITY, -INFINITY, 0});
    const std::int64_t count = std::min(stretch_length_ - filled, std::ssize(rows) / width);
    for (int curve = 0; curve < curves(); ++curve)
      include(*(stretches_.end() - curves() + curve), summary_of(&rows[curve], count, width));
    steps_ += count;
    rows = rows.subspan(count * width);
  }
}

bool History::is_sound() const {
  constexpr std::int64_t most_steps = std::int64_t{1} << 60U;
  const auto is_a_count = [](std::int64_t count) { return count >= 0 && count < most_steps; };
  return is_a_count(width_) && is_a_count(first_step_) && is_a_count(steps_) && is_a_count(stretch_length_) &&
         stretch_length_ > 0 && stretches() <= most_stretches && std::ssize(stretches_) == stretches() * curves() &&
         (width_ > 0 ? recent_.size() % width_ == 0 : recent_.empty() && steps_ == 0);
}

void History::join_stretches() {
  for (std::int64_t index = 0; index < most_stretches / 2; ++index) {
    for (int curve = 0; curve < curves(); ++curve) {
      Stretch joined = stretch(2 * index, curve);
      include(joined, stretch(2 * index + 1, curve));
      stretches_[index * curves() + curve] = joined;
    }
  }
  stretches_.resize(stretches_.size() / 2);
  stretch_length_ *= 2;
}

std::span<const float> History::recent(std::int64_t most_steps) const {
  return std::span(recent_).last(
      std::min({recent_.size(), recent_capacity(), static_cast<std::size_t>(std::min(most_steps, steps_) * width_)}));
}

}  // namespace ganglion::live
