#include "nodes/values.hpp"

#include <algorithm>
#include <cmath>

#include "engine/cpu/thread_pool.hpp"
#include "kernels/data/philox.hpp"

namespace ganglion::nodes {

Array fill_in_pieces(const Shape& shape, const std::function<void(std::span<float>, std::int64_t first)>& fill) {
  constexpr std::int64_t piece_size = 1 << 15;
  Array array = Array::zeros(ElementType::f32, shape);
  const std::int64_t size = element_count(shape);
  const auto pieces = static_cast<int>((size + piece_size - 1) / piece_size);
  const int threads = std::clamp(pieces, 1, cpu::most_threads());
  cpu::ThreadPool::share(cpu::even_shares(pieces, threads), [&](int piece) {
    const std::int64_t first = piece * piece_size;
    fill(array.values<float>().subspan(first, std::min(piece_size, size - first)), first);
  });
  return array;
}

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
