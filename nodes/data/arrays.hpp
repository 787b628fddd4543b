// Arrays that nodes start with.
#pragma once

#include "engine/model/block.hpp"

namespace ganglion::nodes {

// Uniform in [0, 1), or with `classes` whole numbers below it.
Array random_samples(std::int64_t key, const Shape& shape, int classes);

// The values again and again, until they fill the shape.
Array repeated(const Array& values, const Shape& shape);

// Of bytes or floats. NaN is left out.
ValueRange range_of(const SharedArray& values);

}  // namespace ganglion::nodes
