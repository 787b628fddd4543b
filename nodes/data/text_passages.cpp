#include "nodes/data/text_passages.hpp"

#include "kernels/core/philox.hpp"

namespace ganglion::nodes {

std::vector<std::uint64_t> hashes_of_passages(std::u32string_view text) {
  // Unrelated texts seldom share so many characters.
  constexpr std::size_t length = 48;
  constexpr std::uint64_t base = 0x9E3779B97F4A7C15;
  std::uint64_t weight_of_oldest = 1;
  for (std::size_t index = 0; index < length; ++index) weight_of_oldest *= base;

  std::vector<std::uint64_t> hashes;
  std::uint64_t rolling = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    rolling = rolling * base + text[index] - (index >= length ? weight_of_oldest * text[index - length] : 0);
    // One in sixteen. The low bits of such a sum are poor, so it is mixed.
    if (index + 1 < length || rolling * base >> 60U != 0) continue;
    const kernels::RandomBits bits = kernels::random_bits(static_cast<std::int64_t>(rolling), 0, 0);
    hashes.push_back(std::uint64_t{bits.x} << 32U | bits.y);
  }
  return hashes;
}

}  // namespace ganglion::nodes
