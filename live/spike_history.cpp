#include "live/spike_history.hpp"

#include <algorithm>
#include <utility>

namespace ganglion::live {

std::span<const Spike> SpikeHistory::from_step(std::span<const Spike> spikes, std::int64_t step) {
  return {std::ranges::lower_bound(spikes, step, {}, [](const Spike& spike) { return std::int64_t{spike.step}; }),
          spikes.end()};
}

void SpikeHistory::add(const Trace& trace, std::size_t place, const Shape& shape, std::int64_t window) {
  // A part ends with a step. It is small enough for each snapshot to copy the open one.
  constexpr std::size_t spikes_of_a_part = 1U << 15U;
  const std::int64_t first_step = trace.first_step;
  if (shape != shape_ || first_step != last_step_ + 1) {
    *this = {};
    shape_ = shape;
    first_step_ = open_.first_step = first_step;
  }
  last_step_ = first_step + trace.steps - 1;
  if (trace.bad_steps[place] > 0) last_spoiled_step_ = last_step_;
  first_step_ = std::max(first_step_, last_step_ - window + 1);
  const auto close_part = [this](std::int64_t next_step) {
    full_.push_back(std::make_shared<const Part>(std::exchange(open_, {next_step, {}})));
  };
  // So that the steps within a part fit their 32 bits, even if the neurons are silent.
  if (first_step - open_.first_step > window) close_part(first_step);
  // A fast run's launch is longer than the window, so most of its spikes are never copied.
  for (std::span<const Spike> spikes = from_step(trace.spikes[place], first_step_ - first_step); !spikes.empty();) {
    const std::int32_t last = spikes[std::min(spikes.size(), spikes_of_a_part) - 1].step;
    const std::span<const Spike> rest = from_step(spikes, last + 1);
    const auto offset = static_cast<std::int32_t>(first_step - open_.first_step);
    for (const Spike& spike : spikes.first(spikes.size() - rest.size()))
      open_.spikes.push_back({spike.step + offset, spike.index});
    count_ += std::ssize(spikes) - std::ssize(rest);
    spikes = rest;
    if (open_.spikes.size() >= spikes_of_a_part) close_part(first_step + last + 1);
  }
  drop_old_parts();
}

bool SpikeHistory::is_sound() const {
  const std::int64_t neurons = element_count(shape_);
  const auto fits = [&](const Part& part) {
    return part.first_step >= 0 && std::ranges::is_sorted(part.spikes, {}, &Spike::step) &&
           std::ranges::all_of(part.spikes, [&](const Spike& spike) {
             return spike.index >= 0 && spike.index < neurons && spike.step <= last_step_ - part.first_step;
           });
  };
  return last_step_ >= 0 && first_step_ >= 0 && first_step_ - 1 <= last_step_ && fits(open_) &&
         std::ranges::all_of(full_, [&](const auto& part) { return part && fits(*part); });
}

void SpikeHistory::drop_old_parts() {
  while (!full_.empty()) {
    const std::int64_t next_step = full_.size() > 1 ? full_[1]->first_step : open_.first_step;
    if (next_step > first_step_ && (count_ <= most_spikes || next_step > last_step_)) return;
    first_step_ = std::max(first_step_, next_step);
    count_ -= std::ssize(full_.front()->spikes);
    full_.pop_front();
  }
}

}  // namespace ganglion::live
