#pragma once

#include <algorithm>
#include <optional>

#include "formats/arrays/array.hpp"

namespace ganglion {

// The index of the first match among floats, for one that is rare. A loop that may stop at any value is not vectorized.
template <class Matches>
std::optional<std::size_t> find_float(const SharedArray& values, Matches matches) {
  constexpr std::size_t stretch = 1024;
  if (values.type != ElementType::f32) return std::nullopt;
  const std::span all(reinterpret_cast<const float*>(values.bytes.data()), values.bytes.size() / sizeof(float));
  for (std::size_t first = 0; first < all.size(); first += stretch) {
    const std::span<const float> some = all.subspan(first, std::min(stretch, all.size() - first));
    int count = 0;
    for (const float value : some) count += matches(value) ? 1 : 0;
    if (count > 0) return first + (std::ranges::find_if(some, matches) - some.begin());
  }
  return std::nullopt;
}

}  // namespace ganglion
