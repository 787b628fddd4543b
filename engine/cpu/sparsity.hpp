// Tells from a sample whether a product gains by skipping the zeros of a factor.
#pragma once

#include "engine/cpu/products.hpp"

namespace ganglion::cpu {

enum class SparseFactor { neither, a, b };

SparseFactor find_sparse_factor(const Product& product, Region region, Vectors vectors);

// With A and B in each other's places. C stays as it is.
Product turned(Product product);
Region turned(Region region);

}  // namespace ganglion::cpu
