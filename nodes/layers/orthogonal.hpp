#pragma once

#include <cstdint>

#include "formats/arrays/array.hpp"

namespace ganglion::nodes {

// A random matrix of the first axis by all others, whose rows are orthogonal and of length `gain`, or whose columns are
// if they are fewer (Saxe et al. 2014).
Array orthogonal_values(const Shape& shape, std::int64_t key, double gain);

}  // namespace ganglion::nodes
