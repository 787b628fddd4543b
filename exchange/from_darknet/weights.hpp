// Hands out the numbers of a .weights file in Darknet's order.
#pragma once

#include <optional>
#include <vector>

#include "exchange/blueprint.hpp"
#include "formats/models/darknet.hpp"

namespace ganglion::exchange {

using Floats = std::vector<float>;

struct DarknetNorm {
  Floats scale;
  Floats mean;
  Floats variance;  // such that our batch norm gives Darknet's result
  float epsilon;
};

struct DarknetLayer {
  Shape shape;  // of the weights
  Floats weights;
  Floats bias;
  std::optional<DarknetNorm> norm;

  // With the norm worked into the weights and the bias.
  DarknetLayer without_norm() const;
};

// Without a file, or past its end, it gives no values and only counts.
class DarknetWeights {
 public:
  DarknetWeights(std::span<const std::byte> file, bool as_the_fork);

  bool has_file() const { return !file_.empty(); }
  bool is_of_the_fork() const { return as_the_fork_; }
  bool has_the_forks_version() const { return header_.is_of_the_fork; }
  std::size_t bytes_taken() const { return taken_; }

  float epsilon() const;

  Floats take(std::int64_t count);
  DarknetNorm take_norm(std::int64_t channels);
  DarknetLayer take_connected(std::int64_t outputs, std::int64_t inputs, bool with_norm);
  DarknetLayer take_convolution(const Shape& shape, bool with_norm);

 private:
  std::span<const std::byte> file_;
  darknet::WeightsHeader header_{};
  bool as_the_fork_;
  std::size_t taken_ = 0;
};

}  // namespace ganglion::exchange
