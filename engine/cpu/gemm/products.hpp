// Matrix products on one thread. A BLAS packs both operands at every call, which for the small products of a step takes
// as long as the arithmetic.
#pragma once

#include <array>
#include <cstddef>

#include "engine/cpu/gemm/vectors.hpp"
#include "engine/ir/command.hpp"

namespace ganglion::cpu {

struct MatrixView {
  const float* values;
  std::ptrdiff_t row;  // from one row to the next
  std::ptrdiff_t column = 1;
};

struct ProductSize {
  int rows;
  int columns;
  int depth;
};

// C = or += A × B. The order of each sum follows from these sizes, whatever region of C is asked for.
struct Product {
  Product(const MatrixProduct& product, const float* a, const float* b, float* c);
  Product(MatrixView a, MatrixView b, float* c, std::ptrdiff_t c_row, ProductSize size, bool adds);

  const float* a;
  const float* b;
  float* c;
  std::ptrdiff_t a_row;  // from one row of A to the next
  std::ptrdiff_t a_depth;
  std::ptrdiff_t b_column;
  std::ptrdiff_t b_depth;
  std::ptrdiff_t c_row;
  int rows;
  int columns;
  int depth;
  bool adds;
  bool is_packed = false;  // by pack_b

  // Blocks of C's shape that are needed next, such as a weight and its averages. The arithmetic hides their fetching.
  std::array<const float*, 3> prefetched{};
  int prefetch_count = 0;
};

constexpr int packed_columns = 64;
constexpr int deepest_slice = 256;  // of the depth, whose sums are formed apart

// The length of as few equal parts of the depth as are at most `longest`.
inline int even_slice(int depth, int longest) {
  if (depth <= longest) return depth;
  const int slices = (depth + longest - 1) / longest;
  return (depth + slices - 1) / slices;
}

inline int lanes_of(Vectors vectors) { return vectors == Vectors::avx512 ? 16 : vectors == Vectors::avx2 ? 8 : 4; }

// Lays B out as the panels that these vectors take, each with all of the depth. Their width divides `packed_columns`.
void pack_b(const Product& product, float* copy, Vectors vectors);

void multiply(const Product& product, Region region, Vectors vectors);

// All of it, with the widest vectors.
void multiply(MatrixView a, MatrixView b, float* c, std::ptrdiff_t c_row, ProductSize size, bool adds);

}  // namespace ganglion::cpu
