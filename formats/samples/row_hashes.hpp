// Hashes by which a sample is found again, wherever it stands and whatever the other rows hold.
// Checkpoints keep them, so they must be the same in every version.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/samples/samples.hpp"

namespace ganglion {

// Its result depends on the order of the two.
std::uint64_t combine_hashes(std::uint64_t first, std::uint64_t second);

class RowHash {
 public:
  void add(std::uint64_t key);
  void add_number(double value);  // NaN for a missing value
  void add_word(std::string_view word);
  std::uint64_t value() const { return sum_; }

 private:
  std::uint64_t place_ = 0;
  std::uint64_t sum_ = 0;
};

std::vector<std::uint64_t> hash_rows(const Samples& samples);

// For rows that are about to be changed.
void keep_hashes(Samples& samples);

// From a hash for each row to one for each run of `length` rows.
std::vector<std::uint64_t> hash_windows(std::vector<std::uint64_t> hashes, std::size_t length);

}  // namespace ganglion
