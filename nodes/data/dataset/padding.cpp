#include "nodes/data/dataset/padding.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/math/lengths.hpp"

namespace ganglion::nodes {

Samples with_unknown_padding(const Samples& rows, const Samples& lengths, std::int64_t steps) {
  Array copy = to_float32({rows.values.type, rows.values.shape, {rows.values.bytes.begin(), rows.values.bytes.end()}});
  const std::size_t width = rows.size() / rows.rows();
  for (std::int64_t row = 0; row < rows.rows(); ++row) {
    const int count = kernels::counted_steps(lengths.values.at(row), static_cast<int>(steps));
    std::ranges::fill(copy.values<float>().subspan(row * width, width).subspan(count * (width / steps)), NAN);
  }
  return Samples::of(std::move(copy));
}

}  // namespace ganglion::nodes
