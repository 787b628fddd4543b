// Arrays that nodes start with.
#pragma once

#include <functional>

#include "engine/model/block.hpp"

namespace ganglion::nodes {

// On all cores, since drawing a large model's numbers is most of its start. `first` is the piece's place in the array.
Array fill_in_pieces(const Shape& shape, const std::function<void(std::span<float>, std::int64_t first)>& fill);

// Uniform in [0, 1), or with `classes` whole numbers below it.
Array random_samples(std::int64_t key, const Shape& shape, int classes);

// The values again and again, until they fill the shape.
Array repeated(const Array& values, const Shape& shape);

// Of bytes or floats. NaN is left out.
ValueRange range_of(const SharedArray& values);

}  // namespace ganglion::nodes
