#include "exchange/from_darknet/weights.hpp"

#include <cmath>
#include <cstring>

#include "engine/model/node_builder.hpp"

namespace ganglion::exchange {
namespace {

// Darknet divides by sqrt(variance) + 1e-6, which is the root of variance + 2e-6 sqrt(variance) + 1e-12. Its fork
// divides by sqrt(variance + 1e-5).
constexpr float darknet_offset = 1e-6F;
constexpr float fork_epsilon = 1e-5F;

}  // namespace

DarknetLayer DarknetLayer::without_norm() const {
  DarknetLayer plain{shape, weights, bias, {}};
  for (std::int64_t row = 0; norm && !norm->variance.empty() && row < shape[0]; ++row) {
    const float gain = norm->scale[row] / std::sqrt(norm->variance[row] + norm->epsilon);
    for (float& weight : std::span(plain.weights).subspan(row * shape[1], shape[1])) weight *= gain;
    plain.bias[row] -= gain * norm->mean[row];
  }
  return plain;
}

DarknetWeights::DarknetWeights(std::span<const std::byte> file, bool as_the_fork)
    : file_(file), as_the_fork_(as_the_fork) {
  if (!file.empty()) header_ = darknet::read_header(file);
  taken_ = header_.bytes;
}

float DarknetWeights::epsilon() const {
  return header_.is_of_the_fork || file_.empty() ? fork_epsilon : darknet_offset * darknet_offset;
}

Floats DarknetWeights::take(std::int64_t count) {
  NodeBuilder::require_size("weights", {count});
  const std::size_t first = std::exchange(taken_, taken_ + count * sizeof(float));
  if (taken_ > file_.size()) return {};
  Floats values(count);
  std::memcpy(values.data(), &file_[first], taken_ - first);
  return values;
}

DarknetNorm DarknetWeights::take_norm(std::int64_t channels) {
  DarknetNorm norm{take(channels), take(channels), take(channels), epsilon()};
  for (float& variance : norm.variance)
    variance += header_.is_of_the_fork ? 0 : 2 * darknet_offset * std::sqrt(variance);
  return norm;
}

DarknetLayer DarknetWeights::take_connected(std::int64_t outputs, std::int64_t inputs, bool with_norm) {
  DarknetLayer layer{.shape = {outputs, inputs}, .bias = take(outputs)};
  layer.weights = take(element_count(layer.shape));
  if (with_norm) layer.norm = take_norm(outputs);
  if (!header_.has_transposed_matrices) return layer;
  const Floats stored = layer.weights;
  for (std::int64_t index = 0; index < std::ssize(stored); ++index)
    layer.weights[index] = stored[index % inputs * outputs + index / inputs];
  return layer;
}

DarknetLayer DarknetWeights::take_convolution(const Shape& shape, bool with_norm) {
  DarknetLayer layer{.shape = shape, .bias = take(shape[0])};
  if (with_norm) layer.norm = take_norm(shape[0]);
  layer.weights = take(element_count(shape));
  return layer;
}

}  // namespace ganglion::exchange
