#include "engine/model/initial_values.hpp"

#include <algorithm>

#include "engine/cpu/thread_pool.hpp"
#include "kernels/core/philox.hpp"

namespace ganglion {
namespace {

// The call keeps it from being vectorised. The vector forms of log and cos round differently, so a seed would give
// other weights in another build.
[[gnu::noinline]] float normal_value(kernels::RandomBits bits) { return kernels::unit_normal(bits); }

}  // namespace

Array Initializer::values(const Shape& shape, std::int64_t key) const {
  return fill_in_pieces(shape, [initializer = *this, key](std::span<float> piece, std::int64_t element) {
    if (initializer.kind == Kind::constant) return std::fill(piece.begin(), piece.end(), initializer.scale);
    const bool is_normal = initializer.kind == Kind::normal;
    for (float& value : piece) {
      const kernels::RandomBits bits = kernels::random_bits(key, 0, element++);
      value = initializer.scale * (is_normal ? normal_value(bits) : 2 * kernels::unit_uniform(bits.x) - 1);
    }
  });
}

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

}  // namespace ganglion
