#include "nodes/data/arrays.hpp"

#include <algorithm>
#include <cmath>

#include "engine/model/initial_values.hpp"
#include "kernels/core/philox.hpp"

namespace ganglion::nodes {

Array random_samples(std::int64_t key, const Shape& shape, int classes) {
  return fill_in_pieces(shape, [=](std::span<float> values, std::int64_t element) {
    for (float& value : values) {
      const kernels::Word bits = kernels::random_bits(key, 0, element++).x;
      value = classes > 0 ? static_cast<float>(kernels::random_below(bits, classes)) : kernels::unit_uniform(bits);
    }
  });
}

Array repeated(const Array& values, const Shape& shape) {
  Array result = Array::zeros(values.type, shape);
  for (auto next = result.bytes.begin(); next != result.bytes.end();) next = std::ranges::copy(values.bytes, next).out;
  return result;
}

ValueRange range_of(const SharedArray& values) {
  ValueRange range{INFINITY, -INFINITY, true};
  for (std::size_t index = 0; index < values.bytes.size() / element_size(values.type); ++index) {
    const float value = values.at(index);
    if (!std::isnan(value))
      range = {std::min(range.least, value), std::max(range.most, value), range.whole && std::floor(value) == value};
  }
  return range;
}

}  // namespace ganglion::nodes
