#include "tasks/spiking/wiring.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "engine/compiler/plan.hpp"

namespace ganglion::spiking {
namespace {

constexpr int steps_between_spikes = 500;  // 20 Hz in steps of 0.1 ms

int bits_for(std::int64_t count) { return static_cast<int>(std::bit_width<std::uint64_t>(count - 1)); }

// The bits that the largest weight takes. With 39, a weight of a 16,000th of it is still added whole to a coarse cell.
int weight_bits(const Wiring& wiring) {
  constexpr int for_spikes = 10;  // at least
  return std::min(39, 62 - bits_for(wiring.largest_in_degree) - for_spikes);
}

}  // namespace

int Wiring::longest_possible_delay() const { return static_cast<int>(largest_block / batch / units); }

kernels::Ring Wiring::ring(int slots) const {
  const int for_terms = 62 - bits_for(largest_in_degree);
  const int exponent = largest_weight > 0 ? std::max(std::ilogb(largest_weight) + 1, -60) : 0;
  return {slots,
          batch,
          units,
          std::max(1, bits_for(units)),
          {.scale = std::ldexp(1.0F, weight_bits(*this) - exponent),
           .fine_scale = std::ldexp(1.0F, std::min(24, for_terms - 24)),
           .largest_term = std::ldexp(1.0F, for_terms)}};
}

float Wiring::largest_spike() const { return std::ldexp(ring(1).fixed.largest_term, -weight_bits(*this)); }

kernels::Sharing Wiring::sharing(std::int64_t words, std::int64_t length) {
  constexpr int warps_of_a_team = kernels::block_threads / kernels::warp_lanes;
  constexpr std::int64_t least_teams = 16;   // for the CPU's threads
  constexpr std::int64_t most_teams = 1024;  // which fill a large GPU
  constexpr int shortest_chunk = 8;
  const std::int64_t groups = ceil_div(words, kernels::warp_lanes);
  const std::int64_t chunks =
      std::max<std::int64_t>(1, std::min(length / shortest_chunk, most_teams * warps_of_a_team / groups));
  return {static_cast<int>(std::clamp(ceil_div(groups * chunks, warps_of_a_team), least_teams, most_teams)),
          static_cast<int>(chunks)};
}

bool Wiring::reaches_few_units() const { return connections / steps_between_spikes < units / 2; }

int Wiring::columns_for(kernels::Sharing sharing, int cost) const {
  return static_cast<int>(
      std::clamp<std::int64_t>(connections * batch * cost / steps_between_spikes / sharing.teams, 1, 1 << 20));
}

void ConnectionList::describe(Wiring& wiring) const {
  wiring.connections = std::ssize(pre);
  wiring.first_neuron = std::ranges::min(pre);
  wiring.end_neuron = std::ranges::max(pre) + 1;
  wiring.shortest_delay = std::ranges::min(delay);
  wiring.longest_delay = std::ranges::max(delay);
  wiring.largest_weight = std::max(std::ranges::max(weights), -std::ranges::min(weights));
  std::vector<int> in_degrees(wiring.units);
  for (const int unit : post) ++in_degrees[unit];
  wiring.largest_in_degree = std::ranges::max(in_degrees);
}

ConnectionIndex::ConnectionIndex(const std::vector<int>& major, int count, const std::vector<int>& minor)
    : starts(count + std::size_t{1}), ids(major.size()) {
  for (const int each : major) ++starts[each + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<int> next = starts;
  for (int id = 0; id < std::ssize(major); ++id) ids[next[major[id]]++] = id;
  const auto key = [&](int id) { return static_cast<unsigned>(minor[id]); };
  for (int each = 0; each < count; ++each) {
    const auto own = std::span(ids).subspan(starts[each], starts[each + 1] - starts[each]);
    if (!std::ranges::is_sorted(own, {}, key)) std::ranges::stable_sort(own, {}, key);
  }
}

}  // namespace ganglion::spiking
