// Tells from a sample whether a product gains by skipping the zeros of an operand.
#pragma once

#include "engine/cpu/gemm/products.hpp"

namespace ganglion::cpu {

enum class SparseOperand { neither, a, b };

SparseOperand find_sparse_operand(const Product& product, Region region, Vectors vectors);

// With A and B in each other's places. C stays as it is.
Product transposed(Product product);
Region transposed(Region region);

}  // namespace ganglion::cpu
