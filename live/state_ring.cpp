#include "live/state_ring.hpp"

#include <algorithm>
#include <cmath>

#include "base/limits.hpp"

namespace ganglion::live {

std::size_t KeptState::bytes() const {
  std::size_t sum = blocks.bytes() + printed.size() + version->text->size();
  for (const auto& [name, history] : curves->histories) sum += history.bytes();
  for (const auto& [name, history] : spikes) sum += history.bytes();
  if (!choice) return sum;
  for (const auto& [address, values] : choice->weights) sum += values.bytes.size();
  return sum;
}

std::size_t StateRing::room(std::size_t state_bytes) const {
  constexpr std::size_t usual_bytes = 1'000'000'000;
  return most_bytes_.value_or(std::min(std::max(usual_bytes, 4 * state_bytes), limits::memory_bytes() / 8));
}

std::size_t StateRing::bytes() const {
  std::size_t sum = 0;
  for (const KeptState& state : states_) sum += state.bytes();
  return sum;
}

KeptState* StateRing::find(std::int64_t id) {
  const auto found = std::ranges::find(states_, id, &KeptState::id);
  return found != states_.end() ? &*found : nullptr;
}

// Ids count time, since states come at an even pace. The one goes that leaves the smallest gap for its age, so the
// gaps grow with the age. The oldest goes last.
std::optional<std::size_t> StateRing::least_missed(bool among_marked, std::int64_t spared) const {
  std::vector<std::size_t> pool;
  for (std::size_t index = 0; index < states_.size(); ++index) {
    if (index + 1 == states_.size() || states_[index].before.empty() != among_marked) pool.push_back(index);
  }
  std::optional<std::size_t> chosen;
  double least = INFINITY;
  for (std::size_t place = 0; place + 1 < pool.size(); ++place) {
    const auto id_at = [&](std::size_t other) { return static_cast<double>(states_[pool[other]].id); };
    const double loss =
        place == 0 ? INFINITY : (id_at(place + 1) - id_at(place - 1)) / (static_cast<double>(last_id_) - id_at(place));
    if (states_[pool[place]].id == spared || (chosen && loss >= least)) continue;
    chosen = pool[place];
    least = loss;
  }
  return chosen;
}

std::int64_t StateRing::add(KeptState state, std::int64_t spared) {
  state.id = ++last_id_;
  states_.push_back(std::move(state));
  // By the largest, so that an edit to a small model does not push out the large one before it.
  std::size_t largest = 0;
  for (const KeptState& each : states_) largest = std::max(largest, each.bytes());
  while (states_.size() > most_states || bytes() > room(largest)) {
    const auto marked = std::ranges::count_if(states_, [](const KeptState& each) { return !each.before.empty(); });
    const bool are_most_marked = 4 * marked > 3 * std::ssize(states_);
    std::optional<std::size_t> index = least_missed(are_most_marked, spared);
    if (!index) index = least_missed(!are_most_marked, spared);
    if (!index) break;
    states_.erase(states_.begin() + static_cast<std::ptrdiff_t>(*index));
  }
  return last_id_;
}

void StateRing::drop_unmarked_after(std::int64_t id) {
  std::erase_if(states_, [&](const KeptState& state) { return state.id > id && state.before.empty(); });
}

}  // namespace ganglion::live
