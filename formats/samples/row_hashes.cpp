#include "formats/samples/row_hashes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/hash.hpp"

namespace ganglion {
namespace {

constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;

// The finalizer of SplitMix64.
std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31U);
}

void add_bytes(RowHash& hash, std::span<const std::byte> bytes) {
  std::uint64_t key = 0;
  for (; bytes.size() > sizeof key; bytes = bytes.subspan(sizeof key)) {
    std::memcpy(&key, bytes.data(), sizeof key);
    hash.add(key);
  }
  key = 0;
  std::memcpy(&key, bytes.data(), bytes.size());
  hash.add(key);
}

}  // namespace

std::uint64_t combine_hashes(std::uint64_t first, std::uint64_t second) {
  return mix(mix(first + golden_ratio) + second);
}

// A sum, so that no value waits for the one before it.
void RowHash::add(std::uint64_t key) { sum_ += mix(key + (place_ += golden_ratio)); }

// As a float, so that a file may be saved again in another type. Times, which floats cannot tell apart, stay doubles.
void RowHash::add_number(double value) {
  if (std::isnan(value)) return add(1);
  const double kept = std::abs(value) > 0x1p24 ? value : static_cast<float>(value);
  add(kept == 0 ? 0 : std::bit_cast<std::uint64_t>(kept));
}

void RowHash::add_word(std::string_view word) { add(stable_hash(word)); }

std::vector<std::uint64_t> hash_rows(const Samples& samples) {
  std::vector<std::uint64_t> hashes(samples.rows());
  if (samples.hashes) {
    std::memcpy(hashes.data(), samples.hashes->bytes.data(), samples.hashes->bytes.size());
    return hashes;
  }
  const std::size_t width = samples.size() / hashes.size();
  for (std::size_t row = 0; row < hashes.size(); ++row) {
    RowHash hash;
    if (samples.values.type == ElementType::u8 && samples.labels.empty() && width > 1) {
      add_bytes(hash, samples.values.bytes.subspan(row * width, width));
    } else {
      for (std::size_t index = row * width; index < (row + 1) * width; ++index) {
        const double value = samples.precise(index);
        if (samples.labels.empty() || std::isnan(value)) {
          hash.add_number(value);
        } else {
          hash.add_word(samples.labels.at(static_cast<std::size_t>(value)).name);
        }
      }
    }
    hashes[row] = hash.value();
  }
  return hashes;
}

void keep_hashes(Samples& samples) {
  if (samples.hashes) return;
  Array hashes = Array::zeros(ElementType::u64, {samples.rows()});
  std::ranges::copy(hash_rows(samples), hashes.values<std::uint64_t>().begin());
  samples.hashes = SharedArray::of(std::move(hashes));
}

// Each pass joins two runs, which overlap in the last one, so a long window costs only its logarithm.
std::vector<std::uint64_t> hash_windows(std::vector<std::uint64_t> hashes, std::size_t length) {
  for (std::size_t covered = 1; covered < length;) {
    const std::size_t step = std::min(covered, length - covered);
    for (std::size_t row = 0; row + step < hashes.size(); ++row)
      hashes[row] = combine_hashes(hashes[row], hashes[row + step]);
    hashes.resize(hashes.size() - step);
    covered += step;
  }
  return hashes;
}

}  // namespace ganglion
