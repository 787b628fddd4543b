#include "engine/runtime/checkpoints/trained_rows.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace ganglion {
namespace {

using Hashes = std::vector<std::uint64_t>;

constexpr std::size_t most_rows = 8192;
constexpr std::size_t digits_for_a_row = 4;
constexpr std::size_t fewest_digits = 256;
constexpr std::string_view digits = "0123456789abcdef";

// Unrelated data passes for trained rows less often than this.
constexpr double false_alarms = 1e-6;

std::uint64_t sum_of(const Hashes& hashes) { return std::accumulate(hashes.begin(), hashes.end(), std::uint64_t{0}); }

// The high half of a hash decides whether its row is sampled, and the low half which bit it has.
Hashes sample_of(Hashes hashes, std::uint64_t sampling) {
  std::erase_if(hashes, [&](std::uint64_t hash) { return (hash >> 32U) % sampling != 0; });
  std::ranges::sort(hashes);
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  return hashes;
}

unsigned value_of(char digit) { return digits.find(digit) % 16; }

std::pair<std::size_t, unsigned> digit_and_bit(std::uint64_t hash, const std::string& filter) {
  return {(hash & 0xFFFF'FFFFU) / 4 % filter.size(), 1U << hash % 4};
}

double count_matches(const Hashes& sample, const std::string& filter) {
  return static_cast<double>(std::ranges::count_if(sample, [&](std::uint64_t hash) {
    const auto [digit, bit] = digit_and_bit(hash, filter);
    return (value_of(filter[digit]) & bit) != 0;
  }));
}

// By Chernoff's bound on the binomial distribution.
bool match_beyond_chance(const Hashes& sample, const std::string& filter) {
  double chance = 0;
  for (const char digit : filter) chance += std::popcount(value_of(digit)) / (4.0 * static_cast<double>(filter.size()));
  const auto rows = static_cast<double>(sample.size());
  const double matches = count_matches(sample, filter);
  if (matches <= chance * rows) return false;
  const auto term = [](double count, double expected) { return count > 0 ? count * std::log(count / expected) : 0; };
  return term(matches, chance * rows) + term(rows - matches, (1 - chance) * rows) > -std::log(false_alarms);
}

}  // namespace

TrainedRows TrainedRows::of(const RowHashes& rows) {
  TrainedRows trained{sum_of(rows.training), sum_of(rows.test), rows.training.size() / most_rows + 1, ""};
  const Hashes sample = sample_of(rows.training, trained.sampling);
  trained.filter.assign(std::max(fewest_digits, digits_for_a_row * sample.size()), '0');
  for (const std::uint64_t hash : sample) {
    const auto [digit, bit] = digit_and_bit(hash, trained.filter);
    trained.filter[digit] = digits[value_of(trained.filter[digit]) | bit];
  }
  return trained;
}

bool TrainedRows::is_of(const RowHashes& rows) const {
  return !filter.empty() && training_sum == sum_of(rows.training) && test_sum == sum_of(rows.test);
}

bool TrainedRows::may_be_tested_by(const RowHashes& rows, bool is_split) const {
  if (filter.empty()) return is_split;
  // With the same training rows at hand, evaluation itself counts those that the test rows repeat.
  if (test_sum == sum_of(rows.test) || training_sum == sum_of(rows.training)) return false;
  const Hashes test = sample_of(rows.test, sampling);
  if (sampling == 1 && count_matches(test, filter) == 0) return false;
  if (match_beyond_chance(test, filter)) return true;
  Hashes all = rows.training;
  all.insert(all.end(), test.begin(), test.end());
  return is_split && match_beyond_chance(sample_of(std::move(all), sampling), filter);
}

}  // namespace ganglion
