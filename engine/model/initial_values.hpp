// The values that weights start from.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "formats/arrays/array.hpp"

namespace ganglion {

struct Initializer {
  enum class Kind { constant, uniform, normal };

  Kind kind = Kind::constant;
  float scale = 0;

  static Initializer constant(double value) { return {Kind::constant, static_cast<float>(value)}; }
  static Initializer uniform(double limit) { return {Kind::uniform, static_cast<float>(limit)}; }  // from -limit
  static Initializer normal(double deviation) { return {Kind::normal, static_cast<float>(deviation)}; }

  // The same key gives the same values on any number of threads.
  Array values(const Shape& shape, std::int64_t key) const;
};

// On all cores, since drawing a large model's numbers is most of its start. `first` is the piece's place in the array.
Array fill_in_pieces(const Shape& shape, const std::function<void(std::span<float>, std::int64_t first)>& fill);

}  // namespace ganglion
