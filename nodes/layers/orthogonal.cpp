#include "nodes/layers/orthogonal.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "engine/model/initial_values.hpp"

namespace ganglion::nodes {

// Gram-Schmidt makes normal vectors into a uniformly drawn basis.
Array orthogonal_values(const Shape& shape, std::int64_t key, double gain) {
  Array result = Initializer::normal(1).values(shape, key);
  const std::span<float> values = result.values<float>();
  const std::size_t rows = shape[0];
  const std::size_t columns = values.size() / rows;
  const std::size_t length = std::max(rows, columns);
  std::vector<double> vectors(values.begin(), values.end());
  for (std::size_t index = 0; index < std::min(rows, columns); ++index) {
    const std::span<double> own = std::span(vectors).subspan(index * length, length);
    for (const double* other = vectors.data(); other != own.data(); other += length) {
      const double overlap = std::transform_reduce(own.begin(), own.end(), other, 0.0);
      for (std::size_t i = 0; i < length; ++i) own[i] -= overlap * other[i];
    }
    const double norm = std::sqrt(std::transform_reduce(own.begin(), own.end(), own.begin(), 0.0));
    for (std::size_t i = 0; i < length; ++i) {
      own[i] /= norm;
      values[rows <= columns ? index * columns + i : i * columns + index] = static_cast<float>(gain * own[i]);
    }
  }
  return result;
}

}  // namespace ganglion::nodes
